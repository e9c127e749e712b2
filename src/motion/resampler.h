#pragma once

#include <cstdint>
#include <vector>

#include "motion/pose.h"

namespace kinetok {

/// The rate that a rounded frame time stands for: .008333 is 120, and .0333667 is 30000/1001.
double snapped_fps(double frame_time);

/// Changes the frame rate of a stream of poses with a cubic kernel, widened into a low-pass filter when the rate
/// drops. The first frames of input and output coincide. Equal rates pass poses on untouched and at once.
class Resampler {
 public:
  Resampler(double from_fps, double to_fps);

  /// The output frames that it takes to cover `inputs`.
  int64_t outputs_for(int64_t inputs) const;

  /// Call `pop` until it fails before the next `push`.
  void push(const Pose& pose);
  /// Ends the input. `pop` then goes on until it has given `outputs` frames in all.
  void finish(int64_t outputs) { last_output_ = outputs; }
  void finish() { finish(outputs_for(pushed_)); }
  bool pop(Pose& pose);
  void reset();

 private:
  const Pose& input(int64_t index) const;
  void accumulate(int64_t index, double weight, Pose& sum) const;

  double step_;   // input frames per output frame
  double width_;  // of the kernel, relative to plain interpolation
  int64_t capacity_;
  std::vector<Pose> recent_;  // a ring of up to `capacity_` inputs
  int64_t pushed_ = 0;
  int64_t popped_ = 0;
  int64_t last_output_ = -1;
};

}  // namespace kinetok
