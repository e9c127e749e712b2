#pragma once

#include "conversion/figure.h"
#include "motion/features/clip_rig.h"

/// Lets a model of one humanoid body take the clips of any other.
namespace kinetok {

/// Whether the clip is a skeletal clip or SMPL poses whose joints can be matched to the standard body's.
bool is_humanoid(const Clip& clip);

/// Whether the clip is a skeletal clip or SMPL poses, and has other joints than the model's.
bool has_other_rig(const Clip& clip, const PoseLayout& model);

/// Makes `clip` a skeletal clip and sets its `rig`, so that its features are those of the model's body. Throws if the
/// clip is no humanoid.
void bind_clip(Clip& clip, std::shared_ptr<const BoundRig> model_binding, const ConvertOptions& options);

/// The rig of a figure, for a stream of its poses. A figure of one frame is taken as a character, whose floor is at 0.
ClipRig rig_of(const Figure& figure, std::shared_ptr<const BoundRig> model_binding, const ConvertOptions& options);

}  // namespace kinetok
