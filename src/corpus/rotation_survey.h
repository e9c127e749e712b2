#pragma once

#include <vector>

#include "features/channel_rotation.h"

namespace kinetok {

/// Finds the channels of arrays that are rotations, from their values alone and in bounded memory.
class RotationSurvey {
 public:
  explicit RotationSurvey(int64_t channels);

  /// Adds one episode, [frames, channels].
  void add(std::span<const float> frames);

  /// The first channel of each run of four that is a unit quaternion in every frame.
  std::vector<int64_t> quaternions() const;
  /// The rotations that were seen to switch between their descriptions, without their `centre`. None overlap.
  std::vector<ChannelRotation> switching() const;

 private:
  struct Candidate {
    ChannelRotation rotation;
    bool possible = true;
    std::array<float, 4> least{};  // of each value
    std::array<float, 4> most{};
    int64_t switches = 0;    // steps that are long as they stand, and short in another description
    double switch_size = 0;  // their summed lengths in that description
    int64_t leaps = 0;       // steps that are long in any description

    void add(float* frame, const float* before);
  };

  int64_t channels_;
  std::vector<Candidate> candidates_;
};

}  // namespace kinetok
