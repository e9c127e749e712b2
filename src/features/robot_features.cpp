#include "features/robot_features.h"

#include "base/json.h"
#include "features/axis_angle_features.h"
#include "features/robot_rows.h"

namespace kinetok {
namespace {

/// A twist that moves no link, as a wrist's, can pass from one of its limits to the other between two frames.
void limit_hinge_speeds(const Robot& robot, Clip& rows) {
  constexpr double kMostRadiansPerSecond = 25;
  const auto most = static_cast<float>(kMostRadiansPerSecond * rows.frame_time);
  for (int64_t column = 0; column < rows.values.row_size(); ++column) {
    const int64_t joint = robot.format.columns[column] - RowFormat::kRootValues;
    if (joint < 0 || robot.joints[joint].slides) continue;
    for (int64_t t = 1; t < rows.values.rows(); ++t) {
      const float before = rows.values.row(t - 1)[column];
      rows.values.row(t)[column] = std::clamp(rows.values.row(t)[column], before - most, before + most);
    }
  }
}

}  // namespace

Json RobotFeatures::to_json() const {
  Json json = SkeletonFeatures::to_json();
  json["kind"] = kKind;
  return json;
}

std::string RobotFeatures::summary() const {
  const Robot& robot = *layout().robot;
  const std::vector<int64_t>& columns = robot.format.columns;
  std::string root = "a fixed base";
  if (std::ssize(columns) == robot.state_size()) {
    const bool is_w_last =
        std::ranges::find(columns, RowFormat::kRootValues - 1) > std::ranges::find(columns, RowFormat::kRootValues - 2);
    root = concat("a root with a quaternion ", is_w_last ? "xyzw" : "wxyz");
  }
  return concat("rows of a robot with ", root, " and ", count_text(std::ssize(robot.joints), "joint"), ", at ", fps(),
                " fps");
}

Extracted RobotFeatures::extract(const Clip& clip) const {
  check_quaternion_order(*layout().robot, clip);
  Extracted extracted = SkeletonFeatures::extract(on_robot(*layout().robot, clip, fps()));
  extracted.metadata.container = clip.container;
  return extracted;
}

Clip RobotFeatures::restore(const Array<float>& frames, const ClipMetadata& metadata, const RootPath& root) const {
  Clip rows = off_robot(*layout().robot, SkeletonFeatures::restore(frames, metadata, root), metadata.container);
  limit_hinge_speeds(*layout().robot, rows);
  return rows;
}

Clip RobotFeatures::blank(const ClipMetadata& metadata) const {
  return off_robot(*layout().robot, SkeletonFeatures::blank({metadata.segments, metadata.frame_time}),
                   metadata.container);
}

Clip on_skeleton(const PoseLayout& model, const Clip& clip) {
  if (clip.is<AxisAnglePoses>()) return on_rig(clip, model.body.skeleton, model.fps);
  return model.robot && clip.is<PlainArray>() ? on_robot(*model.robot, clip, model.fps) : clip;
}

}  // namespace kinetok
