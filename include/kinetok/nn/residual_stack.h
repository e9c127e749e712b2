#pragma once

#include <memory>
#include <vector>

#include "kinetok/nn/quantizers.h"

namespace kinetok::nn {

struct StackLevel {
  std::shared_ptr<QuantizerImpl> quantizer;
  int64_t group = 0;
  /// `fit` gives its codes to the vectors of which most is left, which lowers the largest error.
  bool for_outliers = false;
};

struct ResidualStackOptions {
  /// The group of each column of the input. Groups are quantized apart (product quantization).
  std::vector<int64_t> column_groups;
  /// In the order of the ids. Each takes as many columns of its group as its quantizer's `dim`.
  std::vector<StackLevel> levels;
  /// Each code also scales the later levels of its group, so that calm input is quantized finely and wild input still
  /// fits. Only `fit` sets these gains.
  bool gains = false;
  /// Every level's commitment has a gradient, and not only that of the first level to take a column.
  bool commit_all_levels = false;
};

/// Residual quantization with any quantizers. `levels` arguments use the first so many; 0 means all.
class ResidualStackImpl : public torch::nn::Module {
 public:
  explicit ResidualStackImpl(const ResidualStackOptions& options);

  /// Fits one level after another to `vectors` [N, columns], in random order. Each takes the columns in which most is
  /// left, so bits go where the variance is. Too few vectors for the codes are made up with blends of them.
  void fit(const torch::Tensor& vectors);

  /// `kept`, if given, is how many levels reach each value (level dropout), and broadcasts to the ids of one level.
  /// Every level learns from every vector. The loss is the mean over levels.
  Quantized forward(const torch::Tensor& x, const BatchInfo& info = {}, const torch::Tensor& kept = {});
  torch::Tensor encode(const torch::Tensor& x, int64_t levels = 0);
  /// `ids` is [..., levels], with all the levels or fewer.
  torch::Tensor decode(const torch::Tensor& ids);

 private:
  struct Layer : StackLevel {
    torch::Tensor columns;
    torch::Tensor scale;
    torch::Tensor gains;
  };
  class ResidualState;
  struct Fused;

  void join_codebooks();
  bool can_fuse(const torch::Tensor& x) const;

  std::vector<int64_t> column_groups_;
  std::vector<Layer> layers_;
  bool commit_all_levels_;
  std::shared_ptr<Fused> fused_;  // null unless all levels are like `EmaQuantizer`s
};

TORCH_MODULE(ResidualStack);

}  // namespace kinetok::nn
