#include "conversion/bind_clip.h"

#include "base/fail.h"
#include "conversion/bind_figure.h"
#include "features/axis_angle_features.h"

namespace kinetok {
namespace {

/// A root bone that the clip leaves where it is, as a marker of the origin, should not follow the decoded body.
BoundRig without_still_root_bone(BoundRig binding, const Figure& figure) {
  constexpr int64_t kPoses = 16;
  constexpr double kStill = 1e-4;  // in leg lengths
  if (binding.calibration().root_bone < 0) return binding;
  Box travel;
  for (Pose& pose : figure.sample_poses(kPoses)) {
    to_world(figure.skeleton(), pose);
    travel.include(binding.root_motion(pose).translation);
  }
  if (norm(travel.extent()) > kStill) return binding;
  BoundRig::Calibration calibration = binding.calibration();
  calibration.root_bone = -1;
  return BoundRig(std::move(calibration));
}

}  // namespace

bool is_humanoid(const Clip& clip) {
  return clip.is<Skeleton>() ? bind_if_humanoid(figure_of(clip, {}), {}).has_value() : clip.is<AxisAnglePoses>();
}

bool has_other_rig(const Clip& clip, const PoseLayout& model) {
  const Skeleton& skeleton = model.body.skeleton;
  if (clip.is<AxisAnglePoses>()) return !model.smpl || clip.values.row_size() != 3 * body_joint_count(skeleton) + 3;
  if (!clip.is<Skeleton>()) return false;
  return model.smpl || bare_names(skeleton) != bare_names(clip.skeleton()) ||
         !std::ranges::equal(skeleton, clip.skeleton(), {}, &Joint::parent, &Joint::parent);
}

ClipRig rig_of(const Figure& figure, std::shared_ptr<const BoundRig> model_binding, const ConvertOptions& options) {
  BoundRig binding = figure.frames() > 1 ? without_still_root_bone(bind_figure(figure, options), figure)
                                         : bind_target(figure, options.joint_map);
  const std::span<const float> middle = figure.clip.values.row(figure.frames() / 2);
  return {figure.skeleton(),  figure.position_channels, unit_of(figure, binding), {middle.begin(), middle.end()},
          std::move(binding), std::move(model_binding)};
}

void bind_clip(Clip& clip, std::shared_ptr<const BoundRig> model_binding, const ConvertOptions& options) {
  Container container = clip.container;
  const bool is_smpl = clip.is<AxisAnglePoses>();
  Figure figure = figure_of(std::move(clip), options);
  auto rig = std::make_shared<const ClipRig>(rig_of(figure, std::move(model_binding), options));
  clip = std::move(figure.clip);
  clip.container = is_smpl ? std::move(container) : Container();
  clip.warnings.push_back(
      {Warning::Kind::kMatched, "its joints: " + describe_joint_map(rig->skeleton, rig->binding.map())});
  if (!figure.unit_mm && guess_unit(rig->binding.standing_height()).name.empty())
    clip.warnings.push_back({Warning::Kind::kUnitInDoubt, "its bones are a person's in no usual unit"});
  clip.rig = std::move(rig);
}

}  // namespace kinetok
