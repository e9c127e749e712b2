#include "live/rig_streams.h"

#include "live/float_poses.h"
#include "runtime/network.h"

namespace kinetok {
namespace {

/// The joints above the pelvis stay in their bind pose, so that the pelvis's position alone says where the body is.
ClipRig stream_rig(const HumanoidModel& model, const RigBinding& binding) {
  const NamedRig& named = NamedRig::impl(binding);
  BoundRig::Calibration calibration = named.rig.calibration();
  calibration.root_bone = -1;
  ClipRig rig{.binding = BoundRig(std::move(calibration)), .model_binding = model.binding};
  Pose standing(named.names.size());
  rig.binding.from_standard({.root = standard::offset(standard::kPelvis)}, standing);
  rig.binding.to_local(standing);
  for (size_t joint = 0; joint < standing.size(); ++joint) {
    rig.skeleton.push_back(
        {named.names[joint], rig.binding.calibration().joints[joint].parent, to_offset(standing[joint].translation)});
  }
  return rig;
}

}  // namespace

std::shared_ptr<const HumanoidModel> HumanoidModel::from(const ModelFile& file) {
  HumanoidModel result{Network::build(file)};
  reading_json("the representation", [&] {
    const Json& representation = file.description.at("representation");
    if (!representation.contains("joints"))
      fail("expected a model of a humanoid, found one for clips of kind ", json_text(representation.at("kind")));
    result.layout = layout_from_json(representation);
  });
  if (result.layout.features() != result.model.info().features)
    fail("the representation has ", result.layout.features(), " features, and the network ",
         result.model.info().features);
  result.binding = bind_model_body(result.layout, Network::impl(result.model)->usual_frame());
  if (!result.binding) fail("expected a model of a humanoid, found one of another skeleton");
  result.locks_feet = file.description.value("foot_lock", Json()) == true;
  return std::make_shared<const HumanoidModel>(std::move(result));
}

RigEncoder::RigEncoder(std::shared_ptr<const HumanoidModel> model, const RigBinding& binding, int64_t levels,
                       double fps)
    : model_(std::move(model)),
      rig_(stream_rig(*model_, binding)),
      coder_(model_->model, levels, {model_->layout, rig_, stream_fps(fps, model_->layout)}),
      pose_(joints()) {}

std::span<const int32_t> RigEncoder::push(std::span<const float> rotations, std::span<const float> pelvis) {
  constexpr double kFarthestLegLengths = 1e9;
  check_pose_values(rotations, joints() * kQuatValues, "the rotations");
  check_pose_values(pelvis, 3, "the pelvis's position");
  const BoundRig& binding = rig_.binding;
  if (norm(Vec3::from(pelvis.data())) > kFarthestLegLengths * binding.leg_length())
    fail("the pelvis is more than ", kFarthestLegLengths, " leg lengths from the origin");
  for (size_t joint = 0; joint < joints(); ++joint) {
    const int parent = rig_.skeleton[joint].parent;
    pose_[joint].rotation = (parent < 0 ? Quat{} : pose_[parent].rotation) * quat_at(&rotations[joint * kQuatValues]);
  }
  // A joint goes with its anchor, so an IK foot stays on its shin although the caller gives no translations.
  for (const int index : binding.anchor_order()) {
    const BoundRig::BoundJoint& joint = binding.calibration().joints[index];
    pose_[index].translation =
        joint.anchor < 0 ? joint.rest.translation : pose_[joint.anchor].apply(joint.rest.translation);
    if (index == binding.map()[standard::kPelvis]) pose_[index].translation = Vec3::from(pelvis.data());
  }
  binding.to_local(pose_);
  return coder_.push(1, [&](ChannelsToFeatures& pipeline, size_t /*index*/) { pipeline.push_pose(pose_); });
}

RigDecoder::RigDecoder(std::shared_ptr<const HumanoidModel> model, const RigBinding& binding, int64_t levels,
                       double fps)
    : model_(std::move(model)),
      rig_(stream_rig(*model_, binding)),
      coder_(model_->model, levels, {model_->layout, rig_, stream_fps(fps, model_->layout)}) {
  if (model_->locks_feet) coder_.lock_feet(model_->layout, model_->layout.body, {});
}

void RigDecoder::clear() {
  for (std::vector<float>* values : {&poses_.rotations, &poses_.pelvis, &poses_.translations}) values->clear();
}

void RigDecoder::drain(FeaturesToChannels& pipeline) {
  while (const Pose* pose = pipeline.pop_pose()) {
    for (const Transform& joint : *pose) {
      poses_.rotations.resize(poses_.rotations.size() + kQuatValues);
      store_quat(joint.rotation, &*(poses_.rotations.end() - kQuatValues));
      std::ranges::copy(to_offset(joint.translation), std::back_inserter(poses_.translations));
    }
    const Transform pelvis = world_transform(rig_.skeleton, *pose, rig_.binding.map()[standard::kPelvis]);
    std::ranges::copy(to_offset(pelvis.translation), std::back_inserter(poses_.pelvis));
  }
}

const RigPoses& RigDecoder::push(std::span<const int32_t> tokens) {
  clear();
  coder_.push(tokens, [&](FeaturesToChannels& pipeline) { drain(pipeline); });
  return poses_;
}

const RigPoses& RigDecoder::flush() {
  clear();
  coder_.flush([&](FeaturesToChannels& pipeline) { drain(pipeline); });
  return poses_;
}

}  // namespace kinetok
