#include "motion/mirror.h"

#include <algorithm>

#include "motion/pose_features.h"

namespace kinetok {
namespace {

/// Measured bodies are not quite symmetric: reflected bones may miss by this share of their length.
constexpr double kAsymmetry = 0.2;

Vec3 reflected(Vec3 vector, int axis) {
  vector[axis] = -vector[axis];
  return vector;
}

/// The rotation as a mirror across `axis` shows it.
Quat reflected(const Quat& rotation, int axis) { return {rotation.w, reflected(rotation.v, axis) * -1}; }

class TwinFinder {
 public:
  TwinFinder(const Skeleton& skeleton, int axis) : skeleton_(skeleton), axis_(axis), children_(skeleton.size()) {
    for (int j = 0; j < std::ssize(skeleton); ++j) {
      if (skeleton[j].parent >= 0) children_[skeleton[j].parent].push_back(j);
    }
  }

  /// How far the bones below `a`, reflected, are from those below `b`. `twins`, if given, receives the best match.
  double match(int a, int b, std::vector<int>* twins) const {
    if (twins != nullptr) (*twins)[a] = b;
    if (children_[a].size() != children_[b].size()) return HUGE_VAL;
    double total = 0;
    for (const int child : children_[a]) {
      std::pair best{HUGE_VAL, child};
      for (const int other : children_[b]) {
        const double gap = norm(reflected(offset(child), axis_) - offset(other));
        best = std::min(best, {gap + match(child, other, nullptr), other});
      }
      if (twins != nullptr) match(child, best.second, twins);
      total += best.first;
    }
    return total;
  }

  Vec3 offset(int joint) const { return Vec3::from(skeleton_[joint].offset.data()); }

 private:
  const Skeleton& skeleton_;
  int axis_;
  std::vector<std::vector<int>> children_;
};

}  // namespace

std::optional<FeatureMirror> FeatureMirror::find(const PoseLayout& layout) {
  const Skeleton& skeleton = layout.body.skeleton;
  const int root = layout.conventions.root_joint;
  const int end = subtree_end(skeleton, root);
  FeatureMirror mirror(layout);
  std::vector<int> twins;
  double least = HUGE_VAL;
  for (int axis = 0; axis < 3; ++axis) {
    const Vec3 normal = layout.upright.rotate(Vec3::axis(axis));
    const auto heading_axis = static_cast<int>(
        std::ranges::max_element(normal.at, {}, [](double value) { return std::abs(value); }) - normal.at.begin());
    if (heading_axis == layout.conventions.up_axis) continue;
    const TwinFinder finder(skeleton, axis);
    std::vector<int> found(skeleton.size(), -1);
    const double gap = finder.match(root, root, &found);
    double length = 0;
    bool swaps = false;
    bool mutual = true;
    for (int j = root + 1; j < end; ++j) {
      length += norm(finder.offset(j));
      swaps |= found[j] != j;
      mutual &= found[j] >= 0 && found[found[j]] == j;
    }
    if (!swaps || !mutual || gap > kAsymmetry * length || gap >= least) continue;
    least = gap;
    twins = found;
    mirror.own_axis_ = axis;
    mirror.heading_axis_ = heading_axis;
  }
  if (twins.empty()) return std::nullopt;

  // A joint whose twin has no such feature keeps its own.
  for (const RotationFeature& feature : layout.rotations) {
    const auto twin = std::ranges::find(layout.rotations, twins[feature.joint], &RotationFeature::joint);
    const bool usable = twin != layout.rotations.end() && twin->from_heading == feature.from_heading;
    if (!usable && feature.from_heading) return std::nullopt;
    mirror.rotation_twins_.push_back(usable ? twin - layout.rotations.begin() : -1);
  }
  for (const int joint : layout.translations) {
    const auto twin = std::ranges::find(layout.translations, twins[joint]);
    mirror.translation_twins_.push_back(twin != layout.translations.end() ? twin - layout.translations.begin() : -1);
  }
  return mirror;
}

void FeatureMirror::apply(std::span<const float> frame, std::span<float> mirrored) const {
  std::ranges::copy(frame, mirrored.begin());
  mirrored[0] = -frame[0];
  mirrored[(heading_axis_ + 3 - layout_->conventions.up_axis) % 3] *= -1;
  // Two reflections make a half turn about the third axis.
  const Quat between = own_axis_ == heading_axis_ ? Quat{} : Quat{0, Vec3::axis(3 - own_axis_ - heading_axis_)};
  const float* in = &frame[PoseLayout::kRootFeatures];
  float* out = &mirrored[PoseLayout::kRootFeatures];
  for (size_t i = 0; i < rotation_twins_.size(); ++i, out += 6) {
    if (rotation_twins_[i] < 0) continue;
    const RotationFeature& feature = layout_->rotations[i];
    const Quat twin =
        reflected(rotation_from(layout_->rotations[rotation_twins_[i]], in + 6 * rotation_twins_[i]), own_axis_);
    put_rotation(feature, feature.from_heading ? between * twin : twin, out);
  }
  in += 6 * rotation_twins_.size();
  for (const int64_t twin : translation_twins_) {
    if (twin >= 0) {
      std::copy_n(in + 3 * twin, 3, out);
      out[own_axis_] *= -1;
    }
    out += 3;
  }
}

}  // namespace kinetok
