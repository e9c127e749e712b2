#include "motion/features/pose_layout.h"

#include <algorithm>

#include "base/json.h"
#include "base/limits.h"
#include "motion/features/clip_rig.h"
#include "motion/robot/robot.h"

namespace kinetok {
namespace {

Json joint_to_json(const Joint& joint) {
  std::vector<std::string_view> channels;
  channels.reserve(joint.channels.size());
  for (const Channel channel : joint.channels) channels.push_back(name_of(channel));
  // JSON strings are UTF-8, so a name in another encoding is kept as its bytes.
  const Json name =
      is_utf8(joint.name) ? Json(joint.name) : Json(std::vector<uint8_t>(joint.name.begin(), joint.name.end()));
  return {{"name", name},
          {"parent", joint.parent},
          {"offset", joint.offset},
          {"channels", channels},
          {"end_sites", joint.end_sites}};
}

Joint joint_from_json(const Json& json, const Skeleton& earlier) {
  Joint joint;
  if (json.at("name").is_string()) {
    json["name"].get_to(joint.name);
  } else {
    for (const uint8_t byte : json["name"].get<std::vector<uint8_t>>()) joint.name += static_cast<char>(byte);
  }
  joint.parent = static_cast<int>(json_integer(json, "parent", -1, std::ssize(earlier) - 1));
  int depth = 0;
  bool in_order = joint.parent < 0;
  for (int open = static_cast<int>(earlier.size()) - 1; open >= 0; open = earlier[open].parent) {
    in_order |= open == joint.parent;
    depth += open <= joint.parent ? 1 : 0;
  }
  if (!in_order || depth >= limits::kNesting) fail("joint ", quote(joint.name), " is out of order or nested too deep");
  json.at("offset").get_to(joint.offset);
  json.at("end_sites").get_to(joint.end_sites);
  for (const std::string& name : json.at("channels").get<std::vector<std::string>>()) {
    const auto channel = static_cast<Channel>(std::ranges::find(kChannelNames, name) - kChannelNames.begin());
    if (channel > Channel::kZRotation || std::ranges::count(joint.channels, channel) > 0) {
      fail("joint ", quote(joint.name), " has an unknown or repeated channel ", quote(name));
    }
    joint.channels.push_back(channel);
  }
  return joint;
}

}  // namespace

int parse_axis(const std::string& name) {
  for (int axis = 0; axis < 3; ++axis) {
    if (lower(name) == axis_name(axis)) return axis;
  }
  fail_usage("up_axis is ", quote(name), "; expected x, y or z");
}

PositionChannels parse_position_channels(const std::string& name) {
  for (const PositionChannels mode : {PositionChannels::kReplace, PositionChannels::kAdd}) {
    if (lower(name) == name_of(mode)) return mode;
  }
  fail_usage("position_channels is ", quote(name), "; expected replace or add");
}

std::string axis_name(int axis) { return {"xyz"[axis]}; }

std::string name_of(PositionChannels mode) { return mode == PositionChannels::kAdd ? "add" : "replace"; }

PoseLayout PoseLayout::with_difference(const ConventionDifference& difference) const {
  PoseLayout own = *this;
  if (difference.unit_mm > 0) own.conventions.unit_mm = difference.unit_mm;
  if (difference.other_position_channels) own.conventions.position_channels = other_mode(conventions.position_channels);
  own.axes = cube_rotations()[difference.axes];
  own.turn = cube_rotations()[difference.turn];
  return own;
}

PoseLayout PoseLayout::of_clip(const ClipMetadata& metadata) const {
  return metadata.rig ? metadata.rig->layout() : with_difference(metadata.difference);
}

std::vector<int> PoseLayout::feature_joints() const {
  std::vector<int> joints(kRootFeatures, conventions.root_joint);
  for (const RotationFeature& feature : rotations) joints.insert(joints.end(), 6, feature.joint);
  for (const int joint : translations) joints.insert(joints.end(), 3, joint);
  return joints;
}

std::vector<int> PoseLayout::joint_parts() const {
  std::vector<int> owners(body.skeleton.size());
  for (int part = 0; part < std::ssize(parts); ++part) {
    for (const int joint : parts[part].joints) owners[joint] = part + 1;
  }
  return owners;
}

std::vector<int64_t> PoseLayout::held_columns(const Skeleton& skeleton) const {
  std::vector<bool> turns(skeleton.size());
  std::vector<bool> moves(skeleton.size());
  for (const RotationFeature& feature : rotations) turns[feature.joint] = true;
  for (const int joint : translations) moves[joint] = true;
  moves[conventions.root_joint] = true;
  std::vector<int64_t> columns;
  int64_t column = 0;
  for (size_t j = 0; j < skeleton.size(); ++j) {
    for (const Channel channel : skeleton[j].channels) {
      if (!(is_rotation(channel) ? turns[j] : moves[j])) columns.push_back(column);
      ++column;
    }
  }
  return columns;
}

Body PoseLayout::body_of(const Skeleton& skeleton, std::span<const float> frame) const {
  Body own{skeleton, {}};
  for (const int64_t column : held_columns(skeleton)) own.held.push_back(frame[column]);
  return own;
}

Json layout_to_json(const PoseLayout& layout) {
  Json joints = Json::array();
  for (const Joint& joint : layout.body.skeleton) joints.push_back(joint_to_json(joint));
  Json rotations = Json::array();
  for (const RotationFeature& feature : layout.rotations) {
    rotations.push_back({{"joint", feature.joint},
                         {"along", feature.along.at},
                         {"across", feature.across.at},
                         {"from_heading", feature.from_heading}});
  }
  Json parts = Json::array();
  for (const JointPart& part : layout.parts) parts.push_back({{"pattern", part.pattern}, {"joints", part.joints}});
  Json json{{"joints", joints},
            {"held", layout.body.held},
            {"unit_mm", layout.conventions.unit_mm},
            {"unit_trusted", layout.unit_trusted},
            {"height_mm", layout.height_mm},
            {"up_axis", axis_name(layout.conventions.up_axis)},
            {"root_joint", layout.conventions.root_joint},
            {"position_channels", name_of(layout.conventions.position_channels)},
            {"fps", layout.fps},
            {"skip_frames", layout.skip_frames ? Json(*layout.skip_frames) : Json()},
            {"upright", {{"w", layout.upright.w}, {"xyz", layout.upright.v.at}}},
            {"rotations", rotations},
            {"translations", layout.translations},
            {"sensitivity", layout.sensitivity},
            {"joint_weights", layout.joint_weights},
            {"parts", parts}};
  if (layout.standard_body) json["standard_body"] = true;
  if (layout.robot) json["robot"] = robot_to_json(*layout.robot);
  if (layout.binding && !layout.standard_body) json["binding"] = layout.binding->to_json();
  return json;
}

PoseLayout layout_from_json(const Json& json) {
  PoseLayout layout;
  Skeleton& skeleton = layout.body.skeleton;
  if (json.at("joints").size() > limits::kJoints) fail("the skeleton has more than ", limits::kJoints, " joints");
  for (const Json& joint : json["joints"]) skeleton.push_back(joint_from_json(joint, skeleton));
  const int64_t last_joint = std::ssize(skeleton) - 1;
  layout.conventions = {json.at("unit_mm").get<double>(), parse_axis(json.at("up_axis").get<std::string>()),
                        static_cast<int>(json_integer(json, "root_joint", 0, last_joint)),
                        parse_position_channels(json.at("position_channels").get<std::string>())};
  json.at("held").get_to(layout.body.held);
  json.at("unit_trusted").get_to(layout.unit_trusted);
  json.at("height_mm").get_to(layout.height_mm);
  json.at("fps").get_to(layout.fps);
  if (!json.at("skip_frames").is_null()) layout.skip_frames = json_integer(json, "skip_frames", 0, limits::kFrames);
  json.at("upright").at("w").get_to(layout.upright.w);
  json.at("upright").at("xyz").get_to(layout.upright.v.at);
  for (const Json& entry : json.at("rotations")) {
    RotationFeature& feature = layout.rotations.emplace_back();
    feature.joint = static_cast<int>(json_integer(entry, "joint", 0, last_joint));
    entry.at("along").get_to(feature.along.at);
    entry.at("across").get_to(feature.across.at);
    entry.at("from_heading").get_to(feature.from_heading);
  }
  const auto joint_list = [&](const Json& list) {
    std::vector<int> joints;
    for (const Json& joint : list)
      joints.push_back(static_cast<int>(json_integer({{"joint", joint}}, "joint", 0, last_joint)));
    return joints;
  };
  layout.translations = joint_list(json.at("translations"));
  for (const Json& part : json.at("parts")) {
    layout.parts.push_back({part.at("pattern").get<std::string>(), joint_list(part.at("joints"))});
  }
  json.at("sensitivity").get_to(layout.sensitivity);
  json.at("joint_weights").get_to(layout.joint_weights);
  layout.standard_body = json.value("standard_body", false);
  if (layout.standard_body) layout.binding = standard_body_binding();
  if (json.contains("robot")) layout.robot = std::make_shared<const Robot>(robot_from_json(json["robot"], skeleton));
  if (json.contains("binding")) layout.binding = std::make_shared<const BoundRig>(BoundRig::from_json(json["binding"]));
  if (layout.binding && !std::ranges::equal(layout.binding->calibration().joints, skeleton, {},
                                            &BoundRig::BoundJoint::parent, &Joint::parent))
    fail("the binding is not that of the model's skeleton");
  const auto out_of_order = [](const RotationFeature& a, const RotationFeature& b) { return a.joint >= b.joint; };
  if (layout.conventions.unit_mm <= 0 || layout.fps < limits::kMinFps || layout.fps > limits::kMaxFps ||
      layout.joint_weights.size() != skeleton.size() ||
      std::ranges::adjacent_find(layout.rotations, out_of_order) != layout.rotations.end() ||
      channel_count(skeleton) == 0 || std::ssize(layout.sensitivity) != layout.features() ||
      layout.body.held.size() != layout.held_columns(skeleton).size()) {
    fail("the skeleton's description is inconsistent");
  }
  return layout;
}

}  // namespace kinetok
