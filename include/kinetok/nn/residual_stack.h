#pragma once

#include <memory>
#include <vector>

#include "kinetok/export.h"
#include "kinetok/nn/quantizers.h"

namespace kinetok::nn {

struct StackLevel {
  std::shared_ptr<QuantizerImpl> quantizer;
  int64_t group = 0;
  bool for_outliers = false;  ///< `fit` favours the vectors with the largest residuals, to lower the worst error
};

struct ResidualStackOptions {
  /// The group of each column of the input. Groups are quantized independently (product quantization).
  std::vector<int64_t> column_groups;
  std::vector<StackLevel> levels;  ///< in id order; each takes `quantizer->dim()` columns of its group
  /// Adaptive gain: each code also scales the later levels of its group, so that small inputs are quantized finely and
  /// large inputs stay in range. Only `fit` sets the gains.
  bool gains = false;
  /// Every level's commitment loss has a gradient. By default, only the first level that takes a column has one.
  bool commit_all_levels = false;
};

/// Residual vector quantization with any quantizers as its levels.
class KINETOK_EXPORT ResidualStackImpl : public torch::nn::Module {
 public:
  explicit ResidualStackImpl(const ResidualStackOptions& options);

  /// Fits one level after another to `vectors` [N, columns], in random order. Each level takes the columns with the
  /// largest residuals. If there are too few vectors for the codes, noisy blends of the vectors are added.
  void fit(const torch::Tensor& vectors);

  /// Quantizes `x` [..., columns]; the tensors of `info` are [...]. `kept` (level dropout) broadcasts to [...] and is
  /// the number of levels summed for each vector. Every level learns from every vector. The loss is the levels' mean.
  Quantized forward(const torch::Tensor& x, const BatchInfo& info = {}, const torch::Tensor& kept = {});
  /// `x` [..., columns] to the ids [..., levels] of the first `levels` levels; 0 means all.
  torch::Tensor encode(const torch::Tensor& x, int64_t levels = 0);
  /// `ids` [..., levels], of all levels or of the first few, to [..., columns].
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
  std::shared_ptr<Fused> fused_;  // null unless all levels are `EmaQuantizer`s that can share a bank
};

TORCH_MODULE(ResidualStack);

}  // namespace kinetok::nn
