#pragma once

#include "clips/representation.h"
#include "motion/pose_layout.h"

namespace kinetok {

/// All that `eval` says of two clips on the layout's rig. docs/tokens.md defines each figure.
Errors skeleton_errors(const PoseLayout& layout, const Conventions& measured_in, const Clip& original,
                       const Clip& decoded);

}  // namespace kinetok
