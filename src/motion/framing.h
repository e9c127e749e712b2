#pragma once

#include <cstdint>
#include <numeric>
#include <optional>
#include <vector>

#include "formats/bvh.h"

namespace kinetok {

/// One performer on a rig.
struct Body {
  Skeleton skeleton;
  std::vector<float> held;  // values of the channels that features leave out, in column order

  bool operator==(const Body&) const = default;
};

/// What feature frames do not say about the clip that they came from.
struct Framing {
  std::vector<int64_t> segments;  // source frames in each run between jumps
  double frame_time = 0;          // of the source, in seconds
  std::optional<Body> body;       // absent when it is the model's own, or the clip has no skeleton

  int64_t frames() const { return std::accumulate(segments.begin(), segments.end(), int64_t{0}); }
  double seconds() const { return static_cast<double>(frames()) * frame_time; }
};

}  // namespace kinetok
