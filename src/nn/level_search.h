#pragma once

#include <torch/types.h>

#include <atomic>
#include <mutex>
#include <vector>

#include "kernels/level_search.h"

namespace kinetok::nn {

/// How residual levels with tables of codes lie side by side in flat tensors.
class LevelLayout {
 public:
  /// Adds a level after the others.
  void add(int64_t width, int64_t codes, int64_t group = 0, bool nearest = true);

  const std::vector<kernels::LevelShape>& levels() const { return levels_; }
  /// Where a level after the last would start.
  const kernels::LevelShape& end() const { return end_; }
  int64_t widest() const { return end_.width; }
  int64_t most_codes() const { return end_.codes; }
  int64_t groups() const { return end_.group + 1; }

 private:
  std::vector<kernels::LevelShape> levels_;
  kernels::LevelShape end_;
};

/// Float32 tensors on one device, as `kernels::LevelSearch` describes them. The last six may be undefined.
struct LevelInputs {
  torch::Tensor latents;
  torch::Tensor columns;
  torch::Tensor scales;  // the first so many levels are searched
  torch::Tensor codes;
  torch::Tensor gains;
  torch::Tensor kept;
  torch::Tensor pulling_levels;
  torch::Tensor weights;  // with these, the statistics are added to `counts` and `sums`
  torch::Tensor counts;
  torch::Tensor sums;
};

struct LevelChoices {
  torch::Tensor ids;
  torch::Tensor seen;
  torch::Tensor quantized;
  torch::Tensor commitment;
  torch::Tensor pull;
};

/// The search through all levels, with its statistics, as one operator: Highway on the CPU, and our kernel on CUDA.
/// On a GPU, its first use is checked against ATen's operators. Those take over if it fails or differs beyond ties, if
/// a level is too wide for it, or if KINETOK_FUSED_SEARCH is 0.
class LevelSearcher {
 public:
  explicit LevelSearcher(LevelLayout layout) : layout_(std::move(layout)) {}

  const LevelLayout& layout() const { return layout_; }
  LevelChoices operator()(const LevelInputs& inputs);

 private:
  enum class Trust : uint8_t { kUnchecked, kKernel, kAten };

  LevelChoices fused(const LevelInputs& inputs);
  Trust check_kernel(const LevelInputs& inputs);

  LevelLayout layout_;
  std::mutex mutex_;
  torch::Tensor shapes_;  // the layout, on the device last used
  std::atomic<Trust> trust_ = Trust::kUnchecked;
};

/// Queues the search on the current stream. The build picks level_kernel.cpp or no_level_kernel.cpp.
using LevelKernel = void (*)(const kernels::LevelSearch& search, const torch::Tensor& codes, int64_t most_codes);
/// Null in a build without CUDA.
LevelKernel cuda_level_kernel();

}  // namespace kinetok::nn
