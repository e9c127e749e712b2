#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "motion/root_path.h"

/// Decoded root velocities are a little wrong, and their sum drifts by metres. The root track is a sparse, piecewise
/// linear correction of that sum towards the true path.
namespace kinetok {

/// What each segment may take whatever the budget: enough to say where it starts.
constexpr int64_t kLeastRootTrackBits = 96;

/// The most accurate track that fits in `bits`. `segments` gives the frames in each run, which starts afresh.
std::string encode_root_track(const RootPath& truth, std::span<const RootStep> decoded,
                              std::span<const int64_t> segments, double bits);

RootPath decode_root_track(std::string_view track, std::span<const RootStep> decoded,
                           std::span<const int64_t> segments);

}  // namespace kinetok
