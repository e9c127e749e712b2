#pragma once

#include "motion/pose_layout.h"

/// Finds how a clip's conventions differ from those that its model was trained with.
namespace kinetok {

struct FormCheck {
  ClipForm form;
  std::vector<std::string> converted;  // for people: what was clear, and is in `form`
  std::vector<std::string> doubts;     // and what was not
  bool unit_in_doubt = false;
};

/// The clip must be of the layout's rig.
FormCheck check_form(const PoseLayout& layout, const Skeleton& skeleton, const Array<float>& frames);

/// Whether two skeletons of one rig have about the same size and axes, so that they can be surveyed together.
bool same_size_and_axes(const Skeleton& a, const Skeleton& b);

/// The mode in which the position channels of `frame` give the bones their offsets, if in the other they clearly do
/// not.
std::optional<PositionChannels> clear_position_channels(const Skeleton& skeleton, std::span<const float> frame);

}  // namespace kinetok
