#pragma once

#include <map>
#include <span>
#include <string>

#include "motion/pose_layout.h"

namespace kinetok {

/// Name patterns, each with a factor for the features of the joints that it matches. The longest match wins.
using JointWeights = std::map<std::string, double>;

/// Sets the directions of `layout.rotations`, and `layout.sensitivity`, from what each joint carries in real poses.
void fit_sensitivity(std::span<const ClipSample> samples, const JointWeights& joint_weights, PoseLayout& layout);

}  // namespace kinetok
