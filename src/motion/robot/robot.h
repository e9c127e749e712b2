#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "motion/skeleton/pose.h"

namespace kinetok {

/// A hinge or a slider. Lengths are in metres, and angles in radians.
struct RobotJoint {
  Quat rest;  // relative to the parent, at a value of 0
  Vec3 axis;  // of unit length, in the joint's own space
  bool slides = false;
  std::optional<std::array<double, 2>> limits;
  int64_t order = 0;  // its place among the moving joints of the URDF file
};

/// Where a robot's rows have each value. A column holds an index into its state: the root's position (0 to 2), the
/// root's quaternion as x, y, z, w (3 to 6), and then a value for each of `Robot::joints`.
struct RowFormat {
  static constexpr int64_t kRootValues = 7;

  std::vector<int64_t> columns;
  std::vector<std::string> names;  // of the columns; or empty
};

/// A robot as a skeleton whose joints turn freely, so that a network can treat it as any other body. `state_of` takes
/// such poses back to the hinges.
struct Robot {
  Skeleton skeleton;               // the root link, and then each of `joints`
  std::vector<RobotJoint> joints;  // in depth-first order
  RowFormat format;                // of decoded rows, and of rows that have no names

  /// Sets `pose`, relative to parents, from a `state` as `RowFormat` describes it.
  void pose_of(std::span<const double> state, Pose& pose) const;
  /// The state within the joints' limits whose links lie nearest to those of `pose`, which is relative to parents. On
  /// entry `state` is that of the frame before, or zeros, so that the quaternion and endless hinges do not jump.
  void state_of(const Pose& pose, std::span<double> state) const;
  int64_t state_size() const { return RowFormat::kRootValues + std::ssize(joints); }
};

/// `skeleton` is stored with the model's layout, and not here.
nlohmann::json robot_to_json(const Robot& robot);
Robot robot_from_json(const nlohmann::json& json, Skeleton skeleton);

}  // namespace kinetok
