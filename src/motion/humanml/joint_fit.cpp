#include "motion/humanml/joint_fit.h"

#include <algorithm>
#include <complex>

namespace kinetok {
namespace {

using Orientations = std::vector<Quat>;  // of one joint in the world, in each frame

std::vector<int> children_in(humanml::Rig rig, int parent) {
  std::vector<int> children;
  for (int joint = 0; joint < std::ssize(rig); ++joint) {
    if (rig[joint].parent == parent) children.push_back(joint);
  }
  return children;
}

void list_depth_first(humanml::Rig rig, int top, std::vector<int>& numbers) {
  numbers.push_back(top);
  for (const int child : children_in(rig, top)) list_depth_first(rig, child, numbers);
}

class JointFit {
 public:
  JointFit(humanml::Rig rig, const Array<float>& positions, double fps)
      : rig_(rig), positions_(positions), fps_(fps), frames_(positions.rows()) {}

  Vec3 at(int64_t t, int joint) const { return Vec3::from(positions_.data() + 3 * (t * std::ssize(rig_) + joint)); }
  Vec3 bone(int64_t t, int joint) const { return at(t, joint) - at(t, rig_[joint].parent); }

  /// `above` is the parent's.
  Orientations orient(int joint, const Orientations& above) const {
    const std::vector<int> children = children_in(rig_, joint);
    if (children.empty()) return above;
    if (children.size() == 3) return orient_by_three(children);
    const bool has_hinge = rig_[joint].name.ends_with("_hip") || rig_[joint].name.ends_with("_shoulder");
    if (has_hinge) return orient_by_hinge(children.front(), above);
    Orientations own(frames_);
    for (int64_t t = 0; t < frames_; ++t) own[t] = swung(above[t], children.front(), t);
    return own;
  }

 private:
  Vec3 rest(int joint) const { return Vec3::from(rig_[joint].offset.data()); }
  Quat swung(const Quat& from, int child, int64_t t) const {
    return Quat::between(from.rotate(rest(child)), bone(t, child)) * from;
  }

  /// The pelvis and the chest each carry a left, a middle and a right joint.
  Orientations orient_by_three(std::vector<int> children) const {
    std::ranges::sort(children, {}, [&](int child) { return rest(child)[0]; });
    const auto frame = [&](const auto& place) {
      return Quat::from_directions(place(children[2]) - place(children[0]),
                                   place(children[1]) * 2 - place(children[0]) - place(children[2]));
    };
    const Quat from_rest = frame([&](int child) { return rest(child); }).inverse();
    Orientations own(frames_);
    for (int64_t t = 0; t < frames_; ++t) own[t] = frame([&](int child) { return at(t, child); }) * from_rest;
    return own;
  }

  /// The bone is first carried through the clip without twisting, which has no singular direction. Its twist then comes
  /// from the bend of the next joint, and where that is straight, from neighbouring frames and the parent.
  Orientations orient_by_hinge(int hinge, const Orientations& above) const {
    constexpr double kStraightSine = 0.15;
    constexpr double kParentWeight = 0.002;
    constexpr double kFastestTwist = 4 * kPi;  // radians a second
    constexpr double kMemorySeconds = 0.03;
    const int end = children_in(rig_, hinge).front();
    // Knees bend backwards, and elbows forwards.
    const Vec3 bends{{0, 0, rig_[hinge].name.ends_with("knee") ? -1.0 : 1.0}};
    const Vec3 along = unit_or(rest(hinge), {});
    const Vec3 first = unit_or(bends - along * dot(bends, along), {});
    const Vec3 second = cross(along, first);
    Orientations own(frames_);
    std::vector<std::complex<double>> twists(frames_);
    for (int64_t t = 0; t < frames_; ++t) {
      own[t] = normalized(swung(t == 0 ? above[0] : above[t] * above[t - 1].inverse() * own[t - 1], hinge, t));
      const auto around = [&](const Vec3& direction) {
        const Vec3 local = own[t].inverse().rotate(direction);
        return std::complex(dot(local, first), dot(local, second));
      };
      const std::complex<double> bend = around(unit_or(bone(t, end), {}));
      const double bend_weight = std::pow(std::max(0.0, std::abs(bend) - kStraightSine), 2);
      const double nearness = 1 + dot(above[t].rotate(along), own[t].rotate(along));
      twists[t] = bend * bend_weight + around(swung(above[t], hinge, t).rotate(first)) * (kParentWeight * nearness);
    }
    const double kept = math::exp(-1 / (kMemorySeconds * fps_));
    for (int64_t t = 1; t < frames_; ++t) twists[t] += kept * twists[t - 1];
    for (int64_t t = frames_ - 1; t > 0; --t) twists[t - 1] += kept * twists[t];
    double twist = math::atan2(twists[0].imag(), twists[0].real());
    for (int64_t t = 0; t < frames_; ++t) {
      twist += std::clamp(wrap_angle(math::atan2(twists[t].imag(), twists[t].real()) - twist), -kFastestTwist / fps_,
                          kFastestTwist / fps_);
      own[t] = own[t] * from_rotation_vector(along * twist);
    }
    return own;
  }

  humanml::Rig rig_;
  const Array<float>& positions_;
  double fps_;
  int64_t frames_;
};

}  // namespace

Skeleton skeleton_of(humanml::Rig rig, std::vector<int>& numbers) {
  using enum Channel;
  constexpr double kTipShare = 0.3;  // of the bone before it
  numbers.clear();
  list_depth_first(rig, 0, numbers);
  Skeleton skeleton;
  for (const int number : numbers) {
    const auto& [name, parent, offset] = rig[number];
    const auto place = static_cast<int>(std::ranges::find(numbers, parent) - numbers.begin());
    Joint& joint = skeleton.emplace_back(Joint{std::string(name), parent < 0 ? -1 : place, offset});
    if (parent < 0) joint.channels = {kXPosition, kYPosition, kZPosition};
    for (const Channel channel : {kZRotation, kXRotation, kYRotation}) joint.channels.push_back(channel);
    if (!children_in(rig, number).empty()) continue;
    const auto length = static_cast<float>(norm(Vec3::from(offset.data())));
    Offset& tip = joint.end_sites.emplace_back(offset[1] < 0 ? Offset{0, 0, length} : offset);
    scale_offset(tip, kTipShare);
    if (name == "head") tip = {0, length, 0};
  }
  return skeleton;
}

BakedAnimation fit_joints(humanml::Rig rig, const Array<float>& positions, double fps) {
  const JointFit fit(rig, positions, fps);
  const int64_t frames = positions.rows();
  std::vector<Orientations> world(rig.size());
  std::vector<humanml::RigJoint> sized(rig.begin(), rig.end());
  for (int joint = 0; joint < std::ssize(rig); ++joint) {
    world[joint] = fit.orient(joint, world[std::max(rig[joint].parent, 0)]);
    Vec3 offset;
    for (int64_t t = 0; t < frames && joint > 0; ++t)
      offset = offset + world[rig[joint].parent][t].inverse().rotate(fit.bone(t, joint));
    sized[joint].offset = to_offset(offset * (1 / static_cast<double>(frames)));
  }
  std::vector<int> numbers;
  Animation animation{skeleton_of(sized, numbers), 1 / fps, frames};
  for (const int joint : numbers) {
    Track& track = animation.tracks.emplace_back(Track{world[joint]});
    for (int64_t t = 0; t < frames; ++t) {
      if (joint == 0) track.translations.push_back(fit.at(t, 0));
      if (joint > 0) track.rotations[t] = world[rig[joint].parent][t].inverse() * world[joint][t];
    }
  }
  return bake(std::move(animation));
}

}  // namespace kinetok
