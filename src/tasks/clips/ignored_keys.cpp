#include "tasks/clips/ignored_keys.h"

#include "nn/architectures/options.h"
#include "tasks/clips/options.h"

namespace kinetok::clips {

void mark_keys_that_clips_ignore(const Config& config, const Representation& representation) {
  const bool skeletal = representation.has_skeleton();
  const auto* arrays = representation.layout_if<ArrayLayout>();
  const auto loss = config.read<LossOptions>();
  if (!skeletal) {
    config.mark_ignored({"up_axis", "root_joint", "position_channels", "skip_frames", "joint_weights", "mirror",
                         "speed_range", "foot_lock", "drift_weight"},
                        "it is for skeletons, and these clips have none");
  }
  if (!representation.is_standard_body()) config.mark_ignored({"habits", "fingers"}, "it is for the standard body");
  if (arrays == nullptr) config.mark_ignored({"amplitude_range", "reverse", "channel_mix"}, "it is for arrays");
  if (!representation.training->joints())
    config.mark_ignored({"loss_foot", "loss_speed", "loss_seam", "height_weight"}, "these clips have no joints");
  if (loss.kind != LossKind::kJoints)
    config.mark_ignored({"loss_foot", "loss_speed", "loss_seam"}, "it needs loss joints");
  if (loss.kind == LossKind::kSmoothL1 && Config(config).read<nn::StepOptions>().init != nn::Init::kPca)
    config.mark_ignored({"drift_weight", "height_weight"}, "it needs loss distance or joints, or init pca");
  if (config.read<AugmentOptions>().mix == 0) config.mark_ignored({"mix_minutes"}, "mix is 0");
  if (representation.robot() == nullptr) config.mark_ignored({"quaternion_order"}, "it is for a robot with a URDF");
  if (!representation.is_smpl()) config.mark_ignored({"skeleton"}, "it is for SMPL poses");
  if (arrays == nullptr ? representation.source.extension != ".npz" : arrays->key.empty())
    config.mark_ignored({"key"}, "no array is read from a .npz file");
  if (arrays == nullptr || arrays->data_format.empty())
    config.mark_ignored({"data_format"}, "the clips are no audio2photoreal capture");
  if (arrays != nullptr && !arrays->has_points() && !arrays->humanml)
    config.mark_ignored({"unit_mm"}, "these arrays hold no points");
}

}  // namespace kinetok::clips
