#pragma once

#include <map>
#include <string>

#include "kinetok/dist/group.h"
#include "tasks/lift/model.h"

namespace kinetok::lift {

/// Sums of the errors of lifted poses.
class LiftErrors {
 public:
  /// Both are [frames, joints, 3], in metres and on the CPU.
  void add(const torch::Tensor& lifted, const torch::Tensor& truth);
  /// Lifts and adds this rank's clips.
  void add(const Lifter& lifter, const data::UnchunkedGenerator& clips);
  void add(const LiftErrors& other) { sums_ = sums_ + other.sums_; }
  void sum_over_ranks(dist::Group& group, torch::Device device);

  int64_t frames() const;
  /// Means over frames and joints: `mpjpe_mm`, `p_mpjpe_mm` (after the best move, turn and scaling of each frame) and
  /// `velocity_mm` (of the change from one frame to the next).
  std::map<std::string, double> means() const;

 private:
  torch::Tensor sums_ = torch::zeros({5}, torch::kDouble);  // the three errors, frames, and pairs of frames
};

/// The errors over all clips, and under "per_clip" for each.
Json measure_lifter(const Lifter& lifter, std::span<const LiftClip> clips);

/// What the report shows. `evaluation` is what `measure_lifter` made of the same arguments.
Json lifter_page(const Lifter& lifter, std::span<const LiftClip> clips, const Json& evaluation);

}  // namespace kinetok::lift
