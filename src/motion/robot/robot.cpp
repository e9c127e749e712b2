#include "motion/robot/robot.h"

#include <algorithm>

#include "base/json.h"

namespace kinetok {
namespace {

/// Each link's rotation counts as much as the place of a point this far from its joint.
constexpr double kTwistMetres = 0.04;
constexpr int kSweeps = 6;

/// Fits a robot's joint values to a pose of free joints, by cyclic coordinate descent: each joint in turn takes the
/// value that brings the points which it carries nearest to their places.
class JointFit {
 public:
  JointFit(const Robot& robot, const Pose& pose, std::span<double> values)
      : robot_(robot), wanted_(pose), world_(pose.size()), values_(values) {
    to_world(robot.skeleton, wanted_);
    world_.front() = wanted_.front();
  }

  /// Each link by itself: it turns as nearly like its free twin as its parent allows.
  void start() {
    for (int joint = 1; joint < std::ssize(world_); ++joint) {
      place(joint);
      improve(joint, joint + 1);
    }
  }

  void sweep() {
    for (int joint = 1; joint < std::ssize(world_); ++joint) improve(joint, subtree_end(robot_.skeleton, joint));
  }

  static Transform local(const Robot& robot, int joint, double value) {
    const RobotJoint& own = robot.joints[joint - 1];
    const Transform rest{own.rest, Vec3::from(robot.skeleton[joint].offset.data())};
    return rest * (own.slides ? Transform{{}, own.axis * value} : Transform{from_rotation_vector(own.axis * value)});
  }

 private:
  void place(int joint) {
    world_[joint] = world_[robot_.skeleton[joint].parent] * local(robot_, joint, values_[joint - 1]);
  }

  /// Changes one joint's value for the sake of the links [joint, end), and moves them.
  void improve(int joint, int end) {
    const RobotJoint& own = robot_.joints[joint - 1];
    const Transform before = world_[joint];
    const Vec3 axis = before.rotation.rotate(own.axis);
    double sine = 0;
    double cosine = 0;
    const auto add_lever = [&](const Vec3& from, const Vec3& to) {
      sine += dot(axis, cross(from, to));
      cosine += dot(from, to) - dot(from, axis) * dot(to, axis);
    };
    Vec3 gap;
    for (int link = joint; link < end; ++link) {
      const Transform& now = world_[link];
      const Transform& wanted = wanted_[link];
      gap = gap + (wanted.translation - now.translation) * (1.0 / (end - joint));
      add_lever(now.translation - before.translation, wanted.translation - before.translation);
      for (int k = 0; k < 3; ++k)
        add_lever(now.rotation.rotate(Vec3::axis(k) * kTwistMetres),
                  wanted.rotation.rotate(Vec3::axis(k) * kTwistMetres));
      for (const Offset& tip : robot_.skeleton[link].end_sites)
        add_lever(now.apply(Vec3::from(tip.data())) - before.translation,
                  wanted.apply(Vec3::from(tip.data())) - before.translation);
    }
    double& value = values_[joint - 1];
    value += own.slides ? dot(gap, axis) : math::atan2(sine, cosine);
    if (const auto& limits = own.limits) {
      const double middle = ((*limits)[0] + (*limits)[1]) / 2;
      // A value that is far beyond one limit may be the same turn as one within the limits.
      if (!own.slides && (*limits)[1] - (*limits)[0] < kMostWrappedRange) value = middle + wrap_angle(value - middle);
      value = std::clamp(value, (*limits)[0], (*limits)[1]);
    }
    place(joint);
    const Transform move = world_[joint] * before.inverse();
    for (int link = joint + 1; link < end; ++link) world_[link] = move * world_[link];
  }

  static constexpr double kMostWrappedRange = 1.9 * kPi;

  const Robot& robot_;
  Pose wanted_;
  Pose world_;
  std::span<double> values_;
};

}  // namespace

void Robot::pose_of(std::span<const double> state, Pose& pose) const {
  pose = {{normalized({state[6], {{state[3], state[4], state[5]}}}), {{state[0], state[1], state[2]}}}};
  for (int joint = 1; joint < std::ssize(skeleton); ++joint)
    pose.push_back(JointFit::local(*this, joint, state[RowFormat::kRootValues + joint - 1]));
}

void Robot::state_of(const Pose& pose, std::span<double> state) const {
  const Quat before{state[6], {{state[3], state[4], state[5]}}};
  const Quat root = normalized(pose.front().rotation);
  const double sign = dot(root, dot(before, before) > 0 ? before : Quat{}) < 0 ? -1 : 1;
  std::ranges::copy(pose.front().translation.at, state.begin());
  std::ranges::copy((root.v * sign).at, state.begin() + 3);
  state[6] = root.w * sign;
  JointFit fit(*this, pose, state.subspan(RowFormat::kRootValues));
  fit.start();
  for (int sweep = 0; sweep < kSweeps; ++sweep) fit.sweep();
}

Json robot_to_json(const Robot& robot) {
  Json json{{"joints", Json::array()}, {"columns", robot.format.columns}, {"column_names", Json::array()}};
  for (const std::string& name : robot.format.names) json["column_names"].push_back(name_to_json(name));
  for (const RobotJoint& joint : robot.joints) {
    json["joints"].push_back({{"rest", {{"w", joint.rest.w}, {"xyz", joint.rest.v.at}}},
                              {"axis", joint.axis.at},
                              {"slides", joint.slides},
                              {"limits", joint.limits ? Json(*joint.limits) : Json()},
                              {"order", joint.order}});
  }
  return json;
}

Robot robot_from_json(const Json& json, Skeleton skeleton) {
  Robot robot{std::move(skeleton), {}, {json.at("columns")}};
  for (const Json& name : json.at("column_names"))
    robot.format.names.push_back(name_from_json(name.get<std::string>()));
  bool is_sound = json.at("joints").size() + 1 == robot.skeleton.size() &&
                  std::ranges::count(robot.skeleton, -1, &Joint::parent) == 1;
  for (const Json& entry : json["joints"]) {
    RobotJoint& joint =
        robot.joints.emplace_back(RobotJoint{{entry.at("rest").at("w"), {entry["rest"].at("xyz")}},
                                             {entry.at("axis")},
                                             entry.at("slides"),
                                             {},
                                             json_integer(entry, "order", 0, std::ssize(json["joints"]) - 1)});
    if (!entry.at("limits").is_null()) joint.limits = entry["limits"].get<std::array<double, 2>>();
    is_sound = is_sound && (!joint.limits || (*joint.limits)[0] < (*joint.limits)[1]);
  }
  const RowFormat& format = robot.format;
  const auto is_in_state = [&](int64_t index) { return index >= 0 && index < robot.state_size(); };
  if (!is_sound || format.columns.empty() || !std::ranges::all_of(format.columns, is_in_state) ||
      (!format.names.empty() && format.names.size() != format.columns.size()))
    fail("the robot's description is inconsistent");
  return robot;
}

}  // namespace kinetok
