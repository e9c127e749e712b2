#pragma once

#include "clip_io/clip.h"
#include "motion/robot/robot.h"

/// A robot's motion as its users keep it: rows of the root's position, the root's quaternion and the joints' values.
namespace kinetok {

/// A clip's rows, and what their columns hold.
struct RobotRows {
  Array<float> values;  // [frames, columns]
  double frame_time = 0;
  RowFormat format;
  /// Whether the rows have a quaternion whose order no name gives. `format` then takes it as x, y, z, w.
  bool order_is_open = false;

  /// Columns that are named for the joints may come in any order. Others are in the URDF's order, after the root's
  /// seven, which a robot with a fixed base may lack. Throws if the clip is no such array.
  RobotRows(const Robot& robot, const Clip& clip);

  /// Sets the robot's `state` from one frame.
  void read_state(int64_t frame, std::span<double> state) const;
  /// The mean height of the root's z axis, from -1 to 1.
  double uprightness() const;
  /// The root's summed travel along its own x axis, in metres.
  double forward_travel() const;
  /// Takes the quaternion as w, x, y, z.
  void put_w_first();
};

/// Throws if a clip without column names clearly has its quaternions in the other order than `robot.format`.
void check_quaternion_order(const Robot& robot, const Clip& clip);

/// The rows as a clip of `robot.skeleton`. Rows that give no rate get `usual_fps`.
Clip on_robot(const Robot& robot, const RobotRows& rows, double usual_fps);
/// The same for a clip whose columns, unless they are named, are those of `robot.format`.
Clip on_robot(const Robot& robot, const Clip& clip, double usual_fps);
/// The inverse, in `robot.format` and within the joints' limits.
Clip off_robot(const Robot& robot, const Clip& skeletal, const Container& container);

}  // namespace kinetok
