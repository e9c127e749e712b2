#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/thread_pool.h"
#include "runtime/network.h"

namespace kinetok {

/// Rows that one thread takes at a time, and rows for each thread in one pass over the operations. A pass should
/// stay in the second-level cache.
constexpr int64_t kRowsPerTask = 96;
constexpr int64_t kRowsPerThread = 4 * kRowsPerTask;

/// Frames waiting for an operation. Its memory only grows, so a steady stream allocates nothing.
class FrameQueue {
 public:
  explicit FrameQueue(int64_t width) : width_(width) {}

  int64_t width() const { return width_; }
  int64_t frames() const { return frames_; }
  float* data() { return values_.data(); }
  std::span<float> values() { return {values_.data(), static_cast<size_t>(frames_ * width_)}; }

  /// Returns the new frames, for the caller to fill.
  float* append(int64_t count);
  void append_zeros(int64_t count);
  void drop(int64_t count);
  void clear() { frames_ = 0; }

 private:
  int64_t width_;
  int64_t frames_ = 0;
  kernels::AlignedFloats values_;
};

/// Runs a list of operations over a stream. Each keeps just the frames that it will need again.
class Pipeline {
 public:
  /// It keeps references to its arguments. `inputs` is the width of a frame.
  Pipeline(const std::vector<Operation>& operations, const std::vector<kernels::Packed>& filters, int64_t inputs);

  FrameQueue& input() { return stages_.front().queue; }
  FrameQueue& output() { return stages_.back().queue; }

  /// Moves all it can from `input` to `output`. `ending` adds each operation's closing padding on the way.
  void run(ThreadPool& pool, bool ending = false);
  /// Returns to the start of a clip. `output` is left as it is.
  void reset();

 private:
  /// What one operation keeps between calls. The last stage has only the output.
  struct Stage {
    FrameQueue queue;
    FrameQueue skipped;          // if it ends a residual block: the block's inputs, until their outputs come
    std::vector<size_t> blocks;  // the stages that end the blocks that start here
    int64_t kept = 0;            // frames of `queue` that the last call left there
    int64_t muted = 0;           // rows that are still to come out as zeros
  };

  void convolve(const Convolution& conv, size_t index, ThreadPool& pool, bool ending);

  const std::vector<Operation>& operations_;
  const std::vector<kernels::Packed>& filters_;
  std::vector<Stage> stages_;
};

}  // namespace kinetok
