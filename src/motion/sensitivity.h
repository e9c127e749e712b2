#pragma once

#include <map>
#include <span>
#include <string>

#include "motion/pose_layout.h"

namespace kinetok {

/// Name patterns, each with a factor for the features of the joints that it matches. The longest match wins.
using JointWeights = std::map<std::string, double>;

/// In `sensitivity`, an error in the root's velocity counts as the distance that it builds up in so many frames.
double drift_frames(double fps);

/// Each pattern's part: the joints that it matches and those below them. The lowest match wins, then the longest.
/// `|` separates alternatives.
std::vector<JointPart> find_parts(const Skeleton& skeleton, const std::vector<std::string>& patterns);

/// The Jacobian of the body's points at `frame`, [features, any]. The length of a small error in the features, times
/// this, is the RMS distance that the points move, weighted by `joint_weights`. The root's velocities count for one
/// frame.
Array<float> feature_jacobian(const PoseLayout& layout, std::span<const float> frame);

/// Settles `layout.rotations` and `layout.sensitivity` from what each joint carries in real poses.
void fit_sensitivity(std::span<const ClipSample> samples, const JointWeights& joint_weights, PoseLayout& layout);

}  // namespace kinetok
