#pragma once

#include <torch/nn/modules/linear.h>

#include <vector>

#include "kinetok/export.h"
#include "kinetok/nn/codebook.h"

namespace kinetok::nn {

struct VectorQuantizationOptions {
  int64_t dim = 0;           ///< of the input; if the codebook's differs, linear layers project to it and back
  CodebookOptions codebook;  ///< a `dim` of 0 means the input's
  double commitment_weight = 1;
};

/// A codebook with a straight-through gradient and a commitment loss.
class KINETOK_EXPORT VectorQuantizationImpl : public torch::nn::Module {
 public:
  explicit VectorQuantizationImpl(const VectorQuantizationOptions& options);

  /// `x` is [..., dim]; `ids` and the tensors of `info` are [...].
  Quantized forward(const torch::Tensor& x, const BatchInfo& info = {});
  torch::Tensor encode(const torch::Tensor& x);
  torch::Tensor decode(const torch::Tensor& ids);

  EuclideanCodebook codebook() const { return codebook_; }

 private:
  double commitment_weight_;
  torch::nn::Linear project_in_{nullptr};
  torch::nn::Linear project_out_{nullptr};
  EuclideanCodebook codebook_{nullptr};
};

TORCH_MODULE(VectorQuantization);

struct ResidualVectorQuantizationOptions {
  int64_t levels = 1;
  VectorQuantizationOptions level;
  /// Whether the commitment loss of every level reaches the input. Otherwise only the first level's does.
  bool commit_all_levels = false;
};

/// Residual vector quantization (RVQ): each level quantizes the residual of the levels before it.
class KINETOK_EXPORT ResidualVectorQuantizationImpl : public torch::nn::Module {
 public:
  explicit ResidualVectorQuantizationImpl(const ResidualVectorQuantizationOptions& options);

  /// Quantizes `x` [..., dim] with the first `levels` levels; 0 means all. The tensors of `info` are [...]. The loss is
  /// the mean over levels. Levels are initialised one after another, each on fresh residuals.
  Quantized forward(const torch::Tensor& x, const BatchInfo& info = {}, int64_t levels = 0);
  /// `forward` with level dropout: each vector uses only its first `kept` levels. `kept` broadcasts to [...], and is
  /// ignored until every level is initialised, or if the levels have projections.
  Quantized forward_with_dropout(const torch::Tensor& x, const BatchInfo& info, const torch::Tensor& kept);
  torch::Tensor encode(const torch::Tensor& x, int64_t levels = 0);  ///< `x` [..., dim] to ids [..., levels]
  /// `ids` [..., levels], of all levels or of the first few, to [..., dim].
  torch::Tensor decode(const torch::Tensor& ids);

 private:
  int64_t level_count(int64_t requested) const;
  bool can_fuse(const torch::Tensor& x) const;

  bool commit_all_levels_;
  bool projects_;
  double commitment_weight_;
  std::vector<VectorQuantization> layers_;
  std::vector<EuclideanCodebookImpl*> codebooks_;
  std::shared_ptr<CodebookBank> bank_;
};

TORCH_MODULE(ResidualVectorQuantization);

/// The number of codes that each level effectively uses, [levels]: the exponential of the entropy of `ids` [...,
/// levels], which are below `codebook_size`. `mask` [...] is 1 for the ids that count and 0 for padding.
KINETOK_EXPORT torch::Tensor perplexity(const torch::Tensor& ids, int64_t codebook_size,
                                        const torch::Tensor& mask = {});

}  // namespace kinetok::nn
