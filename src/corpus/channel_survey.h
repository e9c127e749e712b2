#pragma once

#include <cmath>
#include <set>

#include "features/action_features.h"

namespace kinetok {

/// What one channel of actions does, in bounded memory.
struct ChannelSurvey {
  std::array<float, 2> range{HUGE_VALF, -HUGE_VALF};
  std::set<float> distinct;   // up to one more than a discrete channel has
  std::vector<float> sample;  // of evenly spaced frames
  int64_t steps = 0;          // from one frame to the next
  int64_t changes = 0;        // steps that are not 0
  double squared_changes = 0;

  /// From the 1st percentile to the 99th. For a channel that nearly always rests, the whole range.
  float spread() const;
  /// Whether its values are about as far from the frame before as from any other, as those of noise are.
  bool is_rough() const;
  /// For a channel that holds a value and then jumps: the mean squared step, in spreads. Otherwise 0.
  double jumpiness() const;
  /// All its values, if they are at most `most` and each is common. Otherwise empty.
  std::vector<float> discrete_values(int64_t most) const;
};

/// A `ChannelRotation::centre` amid the sampled frames. It also brings those near the centre, and sets the ranges.
void centre_rotation(ChannelRotation& rotation, std::span<ChannelSurvey> channels);

}  // namespace kinetok
