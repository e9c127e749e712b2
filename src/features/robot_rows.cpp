#include "features/robot_rows.h"

#include <algorithm>

#include "base/fail.h"

namespace kinetok {
namespace {

constexpr int64_t kRootValues = RowFormat::kRootValues;
constexpr int64_t kFirstQuaternionValue = 3;

/// In lower case, without the words that exporters add to a joint's name.
std::string bare_column_name(const std::string& name) {
  std::string bare = lower(name);
  for (const std::string_view suffix : {".pos", "_pos", "_dof", "_joint"}) {
    if (bare.ends_with(suffix)) bare.resize(bare.size() - suffix.size());
  }
  return bare;
}

/// The column of each of the robot's joints.
std::vector<int64_t> joint_columns(const Robot& robot, const std::vector<std::string>& names, int64_t width) {
  std::vector<std::string> bare(names.size());
  std::ranges::transform(names, bare.begin(), bare_column_name);
  std::vector<int64_t> by_name;
  std::vector<int64_t> by_order;
  std::string missing;
  for (size_t joint = 0; joint < robot.joints.size(); ++joint) {
    const std::string& name = robot.skeleton[joint + 1].name;
    auto found = std::ranges::find(names, name) - names.begin();
    if (found == std::ssize(names)) found = std::ranges::find(bare, bare_column_name(name)) - bare.begin();
    if (found < std::ssize(names) && std::ranges::count(by_name, found) == 0) {
      by_name.push_back(found);
    } else if (missing.empty()) {
      missing = name;
    }
    by_order.push_back(width - std::ssize(robot.joints) + robot.joints[joint].order);
  }
  if (!by_name.empty() && !missing.empty())
    fail("its columns are named for the robot's joints, but none for ", quote(missing));
  return by_name.empty() ? by_order : by_name;
}

Quat quaternion_in(std::span<const double> state) { return {state[6], {{state[3], state[4], state[5]}}}; }

/// Names the joint that goes farthest beyond its limits, if any does noticeably.
std::optional<Warning> limits_warning(const Robot& robot, const RobotRows& rows) {
  double most = 0.01;  // radians or metres
  std::string name;
  for (int64_t column = 0; column < rows.values.row_size(); ++column) {
    const int64_t joint = rows.format.columns[column] - kRootValues;
    const auto limits = joint < 0 ? std::nullopt : robot.joints[joint].limits;
    for (int64_t t = 0; limits && t < rows.values.rows(); ++t) {
      const double value = rows.values.row(t)[column];
      if (const double beyond = std::max((*limits)[0] - value, value - (*limits)[1]); beyond > most) {
        most = beyond;
        name = robot.skeleton[joint + 1].name;
      }
    }
  }
  if (name.empty()) return std::nullopt;
  if (most > 2 * kPi)
    fail("joint ", quote(name), " is ", most, " beyond its limits; expected radians, and not degrees");
  return Warning{Warning::Kind::kBeyondLimits, concat("joint ", quote(name), " goes ", fixed_text(most, 3),
                                                      " beyond its limits, and decodes within them")};
}

bool has_w_first(const std::vector<int64_t>& columns) {
  return std::ranges::find(columns, kRootValues - 1) < std::ranges::find(columns, kFirstQuaternionValue);
}

RobotRows rows_in_models_order(const Robot& robot, const Clip& clip) {
  RobotRows rows(robot, clip);
  const std::vector<int64_t>& known = robot.format.columns;
  if (rows.format.names.empty() && known.size() == rows.format.columns.size()) {
    rows.format.columns = known;
  } else if (rows.order_is_open && has_w_first(known)) {
    rows.put_w_first();
  }
  return rows;
}

double mean_root_height(const RobotRows& rows) {
  std::array<double, kRootValues> state{};
  double sum = 0;
  for (int64_t t = 0; t < rows.values.rows(); ++t) {
    rows.read_state(t, state);
    sum += state[2];
  }
  return sum / static_cast<double>(rows.values.rows());
}

/// How far the lowest link hangs below the root when every joint is at 0.
double standing_height(const Robot& robot) {
  std::vector<double> state(robot.state_size());
  state[kRootValues - 1] = 1;
  Pose pose;
  robot.pose_of(state, pose);
  double lowest = 0;
  for (size_t joint = 1; joint < pose.size(); ++joint) {
    pose[joint] = pose[robot.skeleton[joint].parent] * pose[joint];
    lowest = std::min(lowest, pose[joint].translation[2]);
  }
  return -lowest;
}

}  // namespace

RobotRows::RobotRows(const Robot& robot, const Clip& clip) : values(clip.values), frame_time(clip.frame_time) {
  const int64_t joints = std::ssize(robot.joints);
  if (clip.is<PlainArray>() && !clip.guessed_times.empty() && values.row_size() + 1 == robot.state_size()) {
    // The column that rises evenly is the root's x.
    values = Array<float>({clip.values.rows(), robot.state_size()});
    for (int64_t t = 0; t < values.rows(); ++t) {
      values.row(t)[0] = clip.guessed_times[t];
      std::ranges::copy(clip.values.row(t), values.row(t).begin() + 1);
    }
    frame_time = 0;
  }
  const int64_t width = values.row_size();
  if (!clip.is<PlainArray>() || values.shape().size() != 2 || (width != joints && width != robot.state_size())) {
    fail("expected rows of ", robot.state_size(), " values: the root's position and quaternion, and the robot's ",
         count_text(joints, "moving joint"), "; found ",
         clip.is<PlainArray>() ? "shape " + shape_text(values.shape()) : "another kind of clip");
  }
  format = {std::vector<int64_t>(width, -1), clip.channel_names};
  for (int64_t index = kRootValues; const int64_t column : joint_columns(robot, format.names, width))
    format.columns[column] = index++;
  std::vector<int64_t> root_columns;
  for (int64_t column = 0; column < width; ++column) {
    if (format.columns[column] >= 0) continue;
    format.columns[column] = std::ssize(root_columns);
    root_columns.push_back(column);
  }
  if (root_columns.empty()) return;
  const auto is_w = [&](size_t index) {
    return !format.names.empty() && lower(format.names[root_columns[index]]).ends_with('w');
  };
  order_is_open = is_w(kFirstQuaternionValue) == is_w(kRootValues - 1);
  if (!order_is_open && is_w(kFirstQuaternionValue)) put_w_first();
  std::vector<double> state(robot.state_size());
  for (int64_t t = 0; t < values.rows(); ++t) {
    read_state(t, state);
    if (const double length = std::sqrt(dot(quaternion_in(state), quaternion_in(state))); std::abs(length - 1) > 0.05)
      fail("frame ", t, ": expected a unit quaternion after the root's position, found a length of ", length);
  }
}

void RobotRows::put_w_first() {
  for (int64_t& index : format.columns) {
    if (index >= kFirstQuaternionValue && index < kRootValues)
      index = index == kFirstQuaternionValue ? kRootValues - 1 : index - 1;
  }
}

void RobotRows::read_state(int64_t frame, std::span<double> state) const {
  for (int64_t column = 0; column < values.row_size(); ++column) {
    if (format.columns[column] < std::ssize(state)) state[format.columns[column]] = values.row(frame)[column];
  }
}

double RobotRows::uprightness() const {
  std::array<double, kRootValues> state{};
  double sum = 0;
  for (int64_t t = 0; t < values.rows(); ++t) {
    read_state(t, state);
    sum += normalized(quaternion_in(state)).rotate(Vec3::axis(2))[2];
  }
  return sum / static_cast<double>(values.rows());
}

double RobotRows::forward_travel() const {
  std::array<double, kRootValues> state{};
  double sum = 0;
  for (int64_t t = 0; t < values.rows(); ++t) {
    const Vec3 before{{state[0], state[1], state[2]}};
    read_state(t, state);
    if (t > 0)
      sum += dot(Vec3{{state[0], state[1], state[2]}} - before, normalized(quaternion_in(state)).rotate(Vec3::axis(0)));
  }
  return sum;
}

Clip on_robot(const Robot& robot, const RobotRows& rows, double usual_fps) {
  Clip clip{Array<float>({rows.values.rows(), channel_count(robot.skeleton)}),
            rows.frame_time > 0 ? rows.frame_time : 1 / usual_fps, robot.skeleton};
  clip.conventions = Conventions{kMmPerMetre, /*up_axis=*/2};
  std::vector<double> state(robot.state_size());
  std::vector<float> channels(clip.values.row_size());
  Pose pose;
  for (int64_t t = 0; t < clip.values.rows(); ++t) {
    rows.read_state(t, state);
    robot.pose_of(state, pose);
    write_pose(robot.skeleton, PositionChannels::kReplace, pose, channels);
    std::ranges::copy(channels, clip.values.row(t).begin());
  }
  if (const std::optional<Warning> warning = limits_warning(robot, rows)) clip.warnings.push_back(*warning);
  return clip;
}

void check_quaternion_order(const Robot& robot, const Clip& clip) {
  constexpr double kTilted = 0.5;
  constexpr double kUpright = 0.9;
  constexpr double kStandingShare = 0.7;
  const RobotRows rows = rows_in_models_order(robot, clip);
  if (!rows.order_is_open || rows.uprightness() > kTilted) return;
  const bool is_w_first = has_w_first(rows.format.columns);
  RobotRows other = rows;
  for (int turns = is_w_first ? 3 : 1; turns > 0; --turns) other.put_w_first();
  // A robot that really lies on its side may also look upright in the other order, but its root is low.
  if (other.uprightness() > kUpright && mean_root_height(rows) > kStandingShare * standing_height(robot)) {
    fail("its robot is upright only if its quaternions are ", is_w_first ? "xyzw" : "wxyz", ", and the model's are ",
         is_w_first ? "wxyz" : "xyzw", "; reorder them, or name the columns");
  }
}

Clip on_robot(const Robot& robot, const Clip& clip, double usual_fps) {
  const RobotRows rows = rows_in_models_order(robot, clip);
  Clip skeletal = on_robot(robot, rows, usual_fps);
  const bool keeps_first_column = rows.values.row_size() > clip.values.row_size();
  if (!keeps_first_column)
    skeletal.warnings.insert(skeletal.warnings.begin(), clip.warnings.begin(), clip.warnings.end());
  return skeletal;
}

Clip off_robot(const Robot& robot, const Clip& skeletal, const Container& container) {
  const RowFormat& format = robot.format;
  Clip clip{.values = Array<float>({skeletal.values.rows(), std::ssize(format.columns)}),
            .frame_time = skeletal.frame_time,
            .container = container,
            .channel_names = format.names};
  std::vector<double> state(robot.state_size());
  Pose pose;
  for (int64_t t = 0; t < clip.values.rows(); ++t) {
    read_pose(skeletal.skeleton(), PositionChannels::kReplace, skeletal.values.row(t), pose);
    if (std::ssize(format.columns) < robot.state_size()) pose.front() = {};  // a fixed base
    robot.state_of(pose, state);
    std::ranges::transform(format.columns, clip.values.row(t).begin(), [&](int64_t index) {
      // Rounding must not cross a limit.
      const auto value = static_cast<float>(state[index]);
      const auto limits = index < kRootValues ? std::nullopt : robot.joints[index - kRootValues].limits;
      if (limits && value < (*limits)[0]) return std::nextafter(value, HUGE_VALF);
      return limits && value > (*limits)[1] ? std::nextafter(value, -HUGE_VALF) : value;
    });
  }
  return clip;
}

}  // namespace kinetok
