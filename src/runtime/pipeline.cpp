#include "runtime/pipeline.h"

#include <algorithm>

#include "kernels/kernels.h"

namespace kinetok {

float* FrameQueue::append(int64_t count) {
  frames_ += count;
  if (frames_ * width_ > std::ssize(values_)) values_.resize(frames_ * width_);
  return values_.data() + (frames_ - count) * width_;
}

void FrameQueue::append_zeros(int64_t count) { std::fill_n(append(count), count * width_, 0.0F); }

void FrameQueue::drop(int64_t count) {
  if (count == 0) return;
  std::copy(data() + count * width_, data() + frames_ * width_, data());
  frames_ -= count;
}

Pipeline::Pipeline(const std::vector<Convolution>& operations) : operations_(operations), muted_(operations.size()) {
  for (const Convolution& conv : operations) queues_.emplace_back(conv.inputs);
  queues_.emplace_back(operations.back().outputs());
  reset();
}

void Pipeline::reset() {
  for (size_t i = 0; i < operations_.size(); ++i) {
    queues_[i].clear();
    const Convolution& conv = operations_[i];
    queues_[i].append_zeros(conv.pad_left);
    muted_[i] = conv.mute_padding ? (conv.pad_left + conv.stride - 1) / conv.stride : 0;
  }
}

void Pipeline::run(ThreadPool& pool, bool ending) {
  for (size_t i = 0; i < operations_.size(); ++i) {
    const Convolution& conv = operations_[i];
    FrameQueue& queue = queues_[i];
    if (ending) queue.append_zeros(conv.pad_right);
    const int64_t rows = conv.rows_from(queue.frames());
    float* out = queues_[i + 1].append(rows * conv.upsample);
    const int64_t row_step = conv.stride * conv.inputs;
    pool.run(rows, kRowsPerTask, [&](int64_t begin, int64_t end) {
      kernels::convolve(
          {queue.data() + begin * row_step, end - begin, row_step, conv.taps, conv.dilation * conv.inputs}, conv.filter,
          conv.negative_slope, out + begin * conv.filter.columns);
    });
    std::fill_n(out, std::min(rows, muted_[i]) * conv.filter.columns, 0.0F);
    muted_[i] -= std::min(rows, muted_[i]);
    if (conv.residual > 0) {  // the block's newest inputs are those of these rows
      const std::span<const float> skipped = queues_[i + 1 - conv.residual].values().last(rows * conv.outputs());
      kernels::add_scaled(skipped.data(), std::ssize(skipped), 1, out);
    }
  }
  for (size_t i = 0; i < operations_.size(); ++i) {
    queues_[i].drop(operations_[i].rows_from(queues_[i].frames()) * operations_[i].stride);
  }
}

}  // namespace kinetok
