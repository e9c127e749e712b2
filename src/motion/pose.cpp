#include "motion/pose.h"

#include <algorithm>

#include "base/fail.h"
#include "motion/euler.h"

namespace kinetok {
namespace {

void write_rotation(const Joint& joint, const Quat& rotation, std::span<float> channels) {
  std::array<int, 3> axes{};
  std::array<float*, 3> columns{};
  int count = 0;
  for (size_t c = 0; c < joint.channels.size(); ++c) {
    if (!is_rotation(joint.channels[c])) continue;
    axes[count] = axis_of(joint.channels[c]);
    columns[count++] = &channels[c];
  }
  if (count == 0) return;
  // An axis that the joint lacks goes in the middle, where an angle near zero is far from gimbal lock.
  if (count < 3) {
    axes[2] = count == 2 ? axes[1] : (axes[0] + 1) % 3;
    axes[1] = 3 - axes[0] - axes[2];
    std::swap(columns[1], columns[2]);
  }
  Vec3 previous;
  if (count == 3) previous = Vec3{{*columns[0], *columns[1], *columns[2]}} * kRadiansPerDegree;
  Vec3 angles = euler_angles(rotation, axes, previous);
  if (count < 3 && std::abs(angles[1]) > kPi / 2) angles = angles + Vec3{{kPi, 0, kPi}};
  for (int i = 0; i < 3; ++i) {
    if (columns[i] == nullptr) continue;
    const double before = *columns[i] * kRadiansPerDegree;
    const double degrees = (before + wrap_angle(angles[i] - before)) / kRadiansPerDegree;
    *columns[i] = static_cast<float>(std::round(degrees * 1e5) / 1e5);  // finer than this is noise, and long to print
  }
}

}  // namespace

void read_pose(const Skeleton& skeleton, PositionChannels mode, std::span<const float> channels, Pose& pose) {
  pose.resize(skeleton.size());
  const float* value = channels.data();
  for (size_t j = 0; j < skeleton.size(); ++j) {
    Transform local{{}, Vec3::from(skeleton[j].offset.data())};
    for (const Channel channel : skeleton[j].channels) {
      const int axis = axis_of(channel);
      if (!is_rotation(channel)) {
        local.translation[axis] = *value + (mode == PositionChannels::kAdd ? local.translation[axis] : 0);
      } else if (*value != 0) {
        local.rotation = local.rotation * Quat::about(axis, *value * kRadiansPerDegree);
      }
      ++value;
    }
    pose[j] = local;
  }
}

void write_pose(const Skeleton& skeleton, PositionChannels mode, const Pose& pose, std::span<float> channels) {
  for (size_t j = 0; j < skeleton.size(); ++j) {
    const Joint& joint = skeleton[j];
    for (size_t c = 0; c < joint.channels.size(); ++c) {
      if (is_rotation(joint.channels[c])) continue;
      const int axis = axis_of(joint.channels[c]);
      channels[c] =
          static_cast<float>(pose[j].translation[axis] - (mode == PositionChannels::kAdd ? joint.offset[axis] : 0));
    }
    write_rotation(joint, pose[j].rotation, channels);
    channels = channels.subspan(joint.channels.size());
  }
}

int subtree_end(const Skeleton& skeleton, int top) {
  int end = top + 1;
  while (end < std::ssize(skeleton) && skeleton[end].parent >= top) ++end;
  return end;
}

void to_world(const Skeleton& skeleton, Pose& pose) {
  for (size_t j = 0; j < skeleton.size(); ++j) {
    if (skeleton[j].parent >= 0) pose[j] = pose[skeleton[j].parent] * pose[j];
  }
}

Pose world_pose(const Skeleton& skeleton, PositionChannels mode, std::span<const float> channels) {
  Pose pose;
  read_pose(skeleton, mode, channels, pose);
  to_world(skeleton, pose);
  return pose;
}

Transform world_transform(const Skeleton& skeleton, const Pose& pose, int joint) {
  Transform world;
  for (; joint >= 0; joint = skeleton[joint].parent) world = pose[joint] * world;
  return world;
}

void Box::include(const Vec3& point) {
  for (int axis = 0; axis < 3; ++axis) {
    low[axis] = std::min(low[axis], point[axis]);
    high[axis] = std::max(high[axis], point[axis]);
  }
}

Box bounding_box(const Skeleton& skeleton, const Pose& world) {
  Box box;
  for_each_point(skeleton, world, 0, [&](int /*joint*/, const Vec3& point) { box.include(point); });
  return box;
}

void check_same_rig(const Skeleton& expected, const Skeleton& found) {
  const auto describe = [](const Skeleton& skeleton, size_t j) {
    if (j >= skeleton.size()) return concat("no joint (there are ", skeleton.size(), ")");
    const int parent = skeleton[j].parent;
    return concat(quote(skeleton[j].name), parent < 0 ? " at the top" : " under " + quote(skeleton[parent].name));
  };
  for (size_t j = 0; j < std::max(expected.size(), found.size()); ++j) {
    if (j >= std::min(expected.size(), found.size()) || expected[j].name != found[j].name ||
        expected[j].parent != found[j].parent) {
      fail("another skeleton: at joint ", j, ", expected ", describe(expected, j), ", found ", describe(found, j));
    }
  }
}

}  // namespace kinetok
