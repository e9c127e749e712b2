#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "motion/pose.h"

namespace kinetok {

/// A clip as runs of continuous motion.
struct Cuts {
  std::vector<int64_t> segments;  // frames in each run
  int64_t calibration = 0;        // if positive, the first run has this many frames and is not motion

  /// The first frame of every run but the first and the one that follows calibration.
  std::vector<int64_t> jumps() const;
};

/// Cuts the clip wherever one step is both large for the skeleton and far larger than those around it. A jump within
/// the first three frames ends a calibration pose, unless `skip_frames` says how long that is.
Cuts find_cuts(const Skeleton& skeleton, PositionChannels mode, const Array<float>& frames,
               std::optional<int64_t> skip_frames);

}  // namespace kinetok
