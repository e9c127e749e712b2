#include "kinetok/codec/rig_binding.h"

#include <algorithm>

#include "base/json.h"
#include "base/limits.h"
#include "live/float_poses.h"
#include "live/named_rig.h"

namespace kinetok {
namespace {

constexpr size_t kTransformValues = 3 + kQuatValues;
constexpr int kBindingVersion = 1;

static_assert(RigBinding::kStandardJoints == standard::kJoints);

Transform transform_at(const float* values) { return {quat_at(values + 3), Vec3::from(values)}; }

std::span<Transform> scratch_pose(size_t joints) {
  thread_local Pose pose;
  pose.resize(joints);
  return pose;
}

RigDescription describe_bind_pose(const std::vector<std::string>& names, std::span<const int32_t> parents,
                                  std::span<const float> bind_pose) {
  using enum Channel;
  if (parents.size() != names.size())
    fail("expected a parent for each of ", names.size(), " names, found ", parents.size());
  if (std::ssize(names) > limits::kJoints) fail("the rig has more than ", limits::kJoints, " joints");
  check_pose_values(bind_pose, names.size() * kTransformValues, "the bind pose");
  RigDescription rig;
  std::vector<int> depths(names.size());
  for (int joint = 0; joint < std::ssize(names); ++joint) {
    const int parent = parents[joint];
    if (parent < -1 || parent >= joint) fail("joint ", quote(names[joint]), " does not come after its parent");
    depths[joint] = parent < 0 ? 0 : depths[parent] + 1;
    if (depths[joint] > limits::kNesting) fail("the rig's joints are nested more than ", limits::kNesting, " deep");
    const Transform world = rig.bind_pose.emplace_back(transform_at(&bind_pose[joint * kTransformValues]));
    const Transform local = parent < 0 ? world : rig.bind_pose[parent].inverse() * world;
    rig.rest_rotations.push_back(local.rotation);
    rig.skeleton.push_back({names[joint],
                            parent,
                            to_offset(local.translation),
                            {kXPosition, kYPosition, kZPosition, kZRotation, kXRotation, kYRotation}});
  }
  return rig;
}

}  // namespace

RigBinding::RigBinding(std::shared_ptr<const NamedRig> state) : state_(std::move(state)) {}

RigBinding::RigBinding(std::vector<std::string> names, std::span<const int32_t> parents,
                       std::span<const float> bind_pose, const JointNames& joint_map) {
  RigDescription description = describe_bind_pose(names, parents, bind_pose);
  description.joint_map = joint_map;
  BoundRig rig(description);
  if (!rig.calibration().rest_up) fail("expected a bind pose that stands upright, such as a T or an A");
  state_ = std::make_shared<const NamedRig>(NamedRig{std::move(names), std::move(rig)});
}

std::string RigBinding::to_json() const {
  Json json = state_->rig.to_json();
  json["version"] = kBindingVersion;
  for (const std::string& name : names()) json["names"].push_back(name_to_json(name));
  return json_text(json);
}

RigBinding RigBinding::from_json(std::string_view text) {
  const Json json = parse_json(text);
  std::vector<std::string> names = reading_json("the rig binding", [&] {
    json_integer(json, "version", kBindingVersion, kBindingVersion);
    return json.at("names").get<std::vector<std::string>>();
  });
  for (std::string& name : names) name = name_from_json(name);
  BoundRig rig = BoundRig::from_json(json);
  if (names.size() != rig.rig_size()) fail("the rig binding is malformed: it has not a name for each joint");
  return RigBinding(std::make_shared<const NamedRig>(NamedRig{std::move(names), std::move(rig)}));
}

const std::vector<std::string>& RigBinding::names() const { return state_->names; }

std::vector<int32_t> RigBinding::parents() const {
  std::vector<int32_t> parents(names().size());
  std::ranges::transform(state_->rig.calibration().joints, parents.begin(), &BoundRig::BoundJoint::parent);
  return parents;
}

std::vector<int32_t> RigBinding::matched_joints() const { return {state_->rig.map().begin(), state_->rig.map().end()}; }

double RigBinding::leg_length() const { return state_->rig.leg_length(); }

void RigBinding::to_standard(std::span<const float> pose, std::span<float> rotations, std::span<float> root) const {
  const BoundRig& rig = state_->rig;
  check_pose_values(pose, rig.rig_size() * kTransformValues, "the rig's pose");
  check_value_count(rotations, kStandardJoints * kQuatValues, "the standard body's rotations");
  check_value_count(root, 3, "the root");
  const std::span world = scratch_pose(rig.rig_size());
  for (size_t joint = 0; joint < world.size(); ++joint) {
    const int parent = rig.calibration().joints[joint].parent;
    world[joint] = (parent < 0 ? Transform{} : world[parent]) * transform_at(&pose[joint * kTransformValues]);
  }
  const StandardPose mapped = rig.to_standard(world);
  for (size_t joint = 0; joint < mapped.rotations.size(); ++joint)
    store_quat(mapped.rotations[joint], &rotations[joint * kQuatValues]);
  std::ranges::copy(to_offset(mapped.root), root.begin());
}

void RigBinding::from_standard(std::span<const float> rotations, std::span<const float> root,
                               std::span<float> pose) const {
  const BoundRig& rig = state_->rig;
  check_pose_values(rotations, kStandardJoints * kQuatValues, "the standard body's rotations");
  check_pose_values(root, 3, "the root");
  check_value_count(pose, rig.rig_size() * kTransformValues, "the rig's pose");
  StandardPose given{.root = Vec3::from(root.data())};
  for (size_t joint = 0; joint < given.rotations.size(); ++joint)
    given.rotations[joint] = quat_at(&rotations[joint * kQuatValues]);
  const std::span transforms = scratch_pose(rig.rig_size());
  rig.from_standard(given, transforms);
  rig.to_local(transforms);
  for (size_t joint = 0; joint < transforms.size(); ++joint) {
    std::ranges::copy(to_offset(transforms[joint].translation), &pose[joint * kTransformValues]);
    store_quat(transforms[joint].rotation, &pose[joint * kTransformValues + 3]);
  }
}

}  // namespace kinetok
