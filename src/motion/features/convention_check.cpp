#include "motion/features/convention_check.h"

#include <algorithm>

#include "base/text.h"

namespace kinetok {
namespace {

/// Performers measured in one unit differ in size by less than this factor. Common units differ by more.
constexpr double kSameSize = 1.65;
/// Two skeletons agree if `bone_gap` is below the first value, and disagree if it is above the second.
constexpr double kBonesAgree = 0.3;
constexpr double kBonesDisagree = 0.6;
constexpr int64_t kSampledFrames = 32;
/// Thresholds on the mean cosine between the body's up direction and an axis: mostly upright, and rarely upright.
constexpr double kUpright = 0.8;
constexpr double kSeldomUpright = 0.4;
// In body heights.
constexpr double kOnTheFloor = 0.15;
constexpr double kHighestLyingRoot = 0.3;
constexpr double kOutOfReach = 10;

Vec3 bone_of(const Joint& joint) { return joint.parent < 0 ? Vec3{} : Vec3::from(joint.offset.data()); }

/// The summed bone lengths of the joints from index `first` on.
double total_length(const Skeleton& skeleton, size_t first) {
  double length = 0;
  for (size_t j = first; j < skeleton.size(); ++j) length += norm(bone_of(skeleton[j]));
  return length;
}

/// The distance of the bones of `own`, rotated by `axes` and rescaled, from those of `model`, relative to bone length.
double bone_gap(const Skeleton& model, const Skeleton& own, size_t first, const Quat& axes) {
  const double length = total_length(model, first);
  const double factor = length / total_length(own, first);
  double gap = 0;
  for (size_t j = first; j < own.size(); ++j) gap += norm(axes.rotate(bone_of(own[j])) * factor - bone_of(model[j]));
  return gap / length;
}

bool is_same_size(double ratio) { return ratio < kSameSize && ratio > 1 / kSameSize; }

void check_unit(const PoseLayout& layout, double ratio, ConventionCheck& check) {
  if (is_same_size(ratio)) return;
  const double model_unit = layout.conventions.unit_mm;
  const std::optional<UnitGuess> unit = layout.unit_trusted ? usual_unit_near(model_unit / ratio) : std::nullopt;
  const std::string size = concat("its skeleton is ", ratio, " times the size of the model's");
  if (unit) {
    check.difference.unit_mm = unit->unit_mm;
    check.converted.push_back(concat("its unit is taken as ", unit->name, " (unit_mm ", unit->unit_mm,
                                     "), by its skeleton's size; the model's unit_mm is ", model_unit));
  } else {
    check.unit_in_doubt = true;
    check.doubts.push_back(
        concat(size, ", which fits no usual unit; it is read with the model's unit_mm, ", model_unit));
  }
}

void check_axes(const Skeleton& model, const Skeleton& own, size_t first, ConventionCheck& check) {
  if (bone_gap(model, own, first, {}) < kBonesDisagree) return;
  const auto gap = [&](const Quat& axes) { return bone_gap(model, own, first, axes); };
  // NOLINTNEXTLINE(readability-qualified-auto): only some libraries' array iterators are pointers
  const auto best = std::ranges::min_element(cube_rotations(), {}, gap);
  if (gap(*best) > kBonesAgree) {
    check.doubts.emplace_back("its bones point other ways at rest than the model's, so its poses will be misread");
    return;
  }
  check.difference.axes = static_cast<int>(best - cube_rotations().begin());
  check.converted.emplace_back("its skeleton is the model's in other axes, and is turned into the model's");
}

std::string direction_name(const Vec3& direction) {
  const auto axis = static_cast<int>(
      std::ranges::max_element(direction.at, {}, [](double value) { return std::abs(value); }) - direction.at.begin());
  return (direction[axis] < 0 ? "-" : "") + axis_name(axis);
}

/// A sample of a clip's poses in world space, in the model's axes and in body heights.
class SampledPoses {
 public:
  SampledPoses(const PoseLayout& layout, const Skeleton& skeleton, const Array<float>& frames) {
    const auto [unit_mm, up, root, mode] = layout.conventions;
    const Vec3 own_up = (layout.upright * layout.axes).inverse().rotate(Vec3::axis(up));
    const int64_t count = std::min(frames.rows(), kSampledFrames);
    for (int64_t i = 0; i < count; ++i) {
      const Pose world = world_pose(skeleton, mode, frames.row((2 * i + 1) * frames.rows() / (2 * count)));
      mean_up = mean_up + (layout.axes * world[root].rotation).rotate(own_up) * (1 / static_cast<double>(count));
      std::vector<Vec3>& points = points_.emplace_back();
      for (int j = root, end = subtree_end(skeleton, root); j < end; ++j)
        points.push_back(layout.axes.rotate(world[j].translation) * (unit_mm / layout.height_mm));
    }
  }

  /// The fraction of frames in which the lowest joint is on the floor and the root is below `highest_root`.
  double share_on_floor(const Vec3& up, double highest_root) const {
    const auto height = [&](const Vec3& point) { return dot(point, up); };
    return static_cast<double>(std::ranges::count_if(points_,
                                                     [&](const std::vector<Vec3>& points) {
                                                       return std::abs(height(std::ranges::min(points, {}, height))) <
                                                                  kOnTheFloor &&
                                                              height(points[0]) > 0 && height(points[0]) < highest_root;
                                                     })) /
           static_cast<double>(points_.size());
  }

  double least_root_height(const Vec3& up) const {
    double least = HUGE_VAL;
    for (const std::vector<Vec3>& points : points_) least = std::min(least, std::abs(dot(points[0], up)));
    return least;
  }

  Vec3 mean_up;

 private:
  std::vector<std::vector<Vec3>> points_;  // [frames][joints], the root first
};

/// A body that is upright along another axis is either lying down or has another up axis. Floor contact decides.
void check_up_axis(const PoseLayout& layout, const SampledPoses& poses, ConventionCheck& check) {
  const Vec3 up = Vec3::axis(layout.conventions.up_axis);
  Vec3 own;
  for (int axis = 0; axis < 3; ++axis)
    own[axis] = std::abs(poses.mean_up[axis]) > kUpright ? std::round(poses.mean_up[axis]) : 0;
  if (dot(poses.mean_up, up) > kSeldomUpright || own == Vec3{}) {
    if (!check.unit_in_doubt && poses.least_root_height(up) > kOutOfReach)
      check.doubts.emplace_back("its root is never near the floor; its path may be in another unit than its bones");
    return;
  }
  const bool stands = poses.share_on_floor(own, HUGE_VAL) > 0.5;
  const bool lies = poses.share_on_floor(up, kHighestLyingRoot) == 1;
  const std::string names = concat(direction_name(layout.axes.inverse().rotate(own)), ", and the model's up axis is ",
                                   axis_name(layout.conventions.up_axis));
  if (stands && !lies) {
    const Quat turn =
        dot(own, up) < 0 ? Quat{0, Vec3::axis((layout.conventions.up_axis + 1) % 3)} : Quat::between(own, up);
    const auto gap = [&](const Quat& rotation) { return half_angle_sine(rotation, turn); };
    check.difference.turn =
        static_cast<int>(std::ranges::min_element(cube_rotations(), {}, gap) - cube_rotations().begin());
    check.converted.push_back(concat("its up axis is ", names, ", so it is turned upright"));
  } else if (stands || !lies) {
    check.doubts.push_back(
        concat("its body is upright along ", names, "; it is read as one that lies, swims or hangs"));
  }
}

}  // namespace

std::optional<PositionChannels> clear_position_channels(const Skeleton& skeleton, std::span<const float> frame) {
  const auto gap = [&](PositionChannels mode) {
    Pose pose;
    read_pose(skeleton, mode, frame, pose);
    double sum = 0;
    for (size_t j = 0; j < skeleton.size(); ++j) {
      // Capped, so that a joint that really translates counts no more than its bone's length.
      sum += std::min(norm(pose[j].translation - bone_of(skeleton[j])), norm(bone_of(skeleton[j])));
    }
    return sum;
  };
  const std::array gaps{gap(PositionChannels::kReplace), gap(PositionChannels::kAdd)};
  if (std::abs(gaps[0] - gaps[1]) <= kBonesAgree * total_length(skeleton, 0)) return {};
  return gaps[0] < gaps[1] ? PositionChannels::kReplace : PositionChannels::kAdd;
}

bool same_size_and_axes(const Skeleton& a, const Skeleton& b) {
  if (total_length(a, 0) == 0 || total_length(b, 0) == 0) return true;
  return is_same_size(total_length(a, 0) / total_length(b, 0)) && bone_gap(a, b, 0, {}) < kBonesDisagree;
}

ConventionCheck check_conventions(const PoseLayout& layout, const Skeleton& skeleton, const Array<float>& frames) {
  const Skeleton& model = layout.body.skeleton;
  ConventionCheck check;
  if (const auto differs = std::ranges::mismatch(model, skeleton, {}, &Joint::name, &Joint::name);
      differs.in1 != model.end()) {
    for (const Joint& joint : skeleton) check.difference.names.push_back(joint.name);
    check.converted.push_back(concat("its joints' names have another prefix: ", quote(differs.in2->name),
                                     " is taken as ", quote(differs.in1->name)));
  }
  const PositionChannels other = other_mode(layout.conventions.position_channels);
  if (clear_position_channels(skeleton, frames.row(frames.rows() / 2)) == other) {
    check.difference.other_position_channels = true;
    check.converted.push_back(concat("its position channels ", other == PositionChannels::kAdd ? "add to" : "replace",
                                     " OFFSET, unlike the model's, and are read so"));
  }
  const size_t first = layout.conventions.root_joint + 1;
  if (total_length(model, first) == 0 || total_length(skeleton, first) == 0 || layout.height_mm <= 0) return check;
  check_unit(layout, total_length(skeleton, first) / total_length(model, first), check);
  check_axes(model, skeleton, first, check);
  const PoseLayout own = layout.with_difference(check.difference);
  check_up_axis(own, SampledPoses(own, skeleton, frames), check);
  return check;
}

}  // namespace kinetok
