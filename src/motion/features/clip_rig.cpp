#include "motion/features/clip_rig.h"

#include <algorithm>

#include "motion/features/pose_features.h"

namespace kinetok {
namespace {

Retargeter bridge_retargeter(const PoseLayout& model, const ClipRig& rig, RigBridge::Direction direction, double fps) {
  RetargetOptions options{.fps = fps, .copy_root_motion = false};
  if (direction == RigBridge::Direction::kToClip)
    return {model.body.skeleton, *rig.model_binding, rig.skeleton, rig.binding, options};
  // The standard body's limbs are not bent to fit, so that its poses lead back to the clip's.
  options.keep_contacts = !model.standard_body;
  return {rig.skeleton, rig.binding, model.body.skeleton, *rig.model_binding, options};
}

}  // namespace

PoseLayout ClipRig::layout() const {
  const BoundRig::Calibration& calibration = binding.calibration();
  const int pelvis = calibration.map[standard::kPelvis];
  PoseLayout own{.conventions = {unit_mm, calibration.up.axis, pelvis, position_channels},
                 .height_mm = binding.standing_height() * unit_mm};
  if (calibration.up.negative) own.turn = {0, Vec3::axis((calibration.up.axis + 1) % 3)};
  own.upright = own.turn * calibration.up.to_y_up().inverse() * calibration.joints[pelvis].t_pose;
  const int body_end = subtree_end(skeleton, pelvis);
  for (int joint = pelvis; joint < body_end; ++joint) {
    const int role = binding.owner(joint);
    const bool turns_freely = std::ranges::count_if(skeleton[joint].channels, is_rotation) == 3;
    if (joint == pelvis || (role >= 0 && calibration.map[role] == joint && turns_freely))
      own.rotations.push_back({.joint = joint, .from_heading = !standard::is_finger(role)});
  }
  own.joint_weights.assign(skeleton.size(), 1);
  own.body = own.body_of(skeleton, reference);
  return own;
}

RigBridge::RigBridge(const PoseLayout& model, const ClipRig& rig, Direction direction, double fps)
    : source_(direction == Direction::kToModel ? rig.skeleton : model.body.skeleton),
      target_(direction == Direction::kToModel ? *rig.model_binding : rig.binding),
      retargeter_(bridge_retargeter(model, rig, direction, fps)) {}

void RigBridge::cross(Pose& pose) {
  world_ = pose;
  to_world(source_, world_);
  pose.resize(target_.rig_size());
  retargeter_.apply(world_, pose);
  target_.to_local(pose);
}

std::shared_ptr<const BoundRig> standard_body_binding() {
  return std::make_shared<const BoundRig>(BoundRig::of_standard_body(standard::kLegMetres));
}

std::shared_ptr<const BoundRig> bind_model_body(const PoseLayout& model, std::span<const float> usual_frame) {
  if (model.binding || model.robot) return model.binding;
  RigDescription rig{.skeleton = model.body.skeleton, .samples = {Pose()}};
  PoseBuilder(model, model.body).build(usual_frame, {.height = root_step(usual_frame).height}, rig.samples.front());
  try {
    BoundRig binding(rig);
    binding.set_floor({model.conventions.up_axis}, 0);
    return std::make_shared<const BoundRig>(std::move(binding));
  } catch (const Error&) {
    return nullptr;
  }
}

std::vector<bool> turning_joints(const Skeleton& skeleton, const Array<float>& frames) {
  constexpr double kNoticeableRadians = 0.5 * kRadiansPerDegree;
  std::vector<bool> turns(skeleton.size());
  const std::span<const float> middle = frames.row(frames.rows() / 2);
  // The first frames may be a calibration pose.
  for (int64_t t = std::min<int64_t>(3, frames.rows() / 2); t < frames.rows(); ++t) {
    const std::span<const float> frame = frames.row(t);
    for (size_t joint = 0, column = 0; joint < skeleton.size(); ++joint) {
      for (const Channel channel : skeleton[joint].channels) {
        if (!turns[joint] && is_rotation(channel))
          turns[joint] =
              std::abs(wrap_angle((frame[column] - middle[column]) * kRadiansPerDegree)) > kNoticeableRadians;
        ++column;
      }
    }
  }
  return turns;
}

bool moves_fingers(const JointMap& map, const std::vector<bool>& turns, int side) {
  constexpr int kLeastJoints = 6;
  const auto hand =
      std::span(map).subspan(standard::finger_joint(side, 0, 0), standard::kFingers * standard::kFingerJoints);
  return std::ranges::count_if(hand, [&](int joint) { return joint >= 0 && turns[joint]; }) >= kLeastJoints;
}

}  // namespace kinetok
