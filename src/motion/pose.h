#pragma once

#include <span>
#include <vector>

#include "kinetok/base/array.h"
#include "motion/skeleton.h"

namespace kinetok {

/// One transform for each joint: relative to its parent, or to the world after `to_world`.
using Pose = std::vector<Transform>;

/// What a joint's position channels do to its offset.
enum class PositionChannels : uint8_t { kReplace, kAdd };

inline PositionChannels other_mode(PositionChannels mode) {
  return mode == PositionChannels::kAdd ? PositionChannels::kReplace : PositionChannels::kAdd;
}

/// How far off each joint the points lie that make its twist count in errors and weights.
constexpr double kShellMm = 30;

void read_pose(const Skeleton& skeleton, PositionChannels mode, std::span<const float> channels, Pose& pose);

/// `channels` holds the previous frame on entry (zeros for the first), and angles continue from it.
void write_pose(const Skeleton& skeleton, PositionChannels mode, const Pose& pose, std::span<float> channels);

void to_world(const Skeleton& skeleton, Pose& pose);
Pose world_pose(const Skeleton& skeleton, PositionChannels mode, std::span<const float> channels);

/// The world transform of one joint of a relative pose; the identity for -1.
Transform world_transform(const Skeleton& skeleton, const Pose& pose, int joint);

/// The joints below `top` are those from `top + 1` to just before this one.
int subtree_end(const Skeleton& skeleton, int top);

/// Calls `visit(joint, position)` for every joint, End Site, and point `shell` along each joint's own axes.
template <class Visit>
void for_each_point(const Skeleton& skeleton, const Pose& world, double shell, const Visit& visit) {
  for (int joint = 0; joint < std::ssize(skeleton); ++joint) {
    visit(joint, world[joint].translation);
    for (int axis = 0; axis < 3; ++axis) visit(joint, world[joint].apply(Vec3::axis(axis) * shell));
    for (const Offset& end_site : skeleton[joint].end_sites)
      visit(joint, world[joint].apply(Vec3::from(end_site.data())));
  }
}

struct Box {
  Vec3 low{{HUGE_VAL, HUGE_VAL, HUGE_VAL}};
  Vec3 high{{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}};

  void include(const Vec3& point);
  Vec3 extent() const { return high - low; }
};

/// Around the joints and End Sites.
Box bounding_box(const Skeleton& skeleton, const Pose& world);

/// The joints' names without what an exporter puts before them: a prefix that all share, and namespaces.
std::vector<std::string> bare_names(const Skeleton& skeleton);

/// Throws unless the two have the same joints in the same tree. Offsets, channel order and prefixes may differ.
void check_same_rig(const Skeleton& expected, const Skeleton& found);

}  // namespace kinetok
