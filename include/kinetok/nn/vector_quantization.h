#pragma once

#include <torch/nn/modules/linear.h>

#include <vector>

#include "kinetok/nn/codebook.h"

namespace kinetok::nn {

struct VectorQuantizationOptions {
  /// Of the input. If the codebook's differs, linear maps lead into it and back.
  int64_t dim = 0;
  /// Its `dim` may be left at 0 for the input's.
  CodebookOptions codebook;
  double commitment_weight = 1;
};

/// A codebook with a straight-through gradient and a commitment loss. Inputs are [..., dim].
class VectorQuantizationImpl : public torch::nn::Module {
 public:
  explicit VectorQuantizationImpl(const VectorQuantizationOptions& options);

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

/// Levels that each quantize what the ones before them left. `levels` arguments use the first so many; 0 means all.
class ResidualVectorQuantizationImpl : public torch::nn::Module {
 public:
  explicit ResidualVectorQuantizationImpl(const ResidualVectorQuantizationOptions& options);

  /// The loss is the mean over levels. Levels are initialised one after another, each on fresh residuals.
  Quantized forward(const torch::Tensor& x, const BatchInfo& info = {}, int64_t levels = 0);
  /// Each vector uses only its first `kept` levels. That broadcasts to [...]; it counts once every level is
  /// initialised, and not if there are projections.
  Quantized forward_with_dropout(const torch::Tensor& x, const BatchInfo& info, const torch::Tensor& kept);
  torch::Tensor encode(const torch::Tensor& x, int64_t levels = 0);
  /// `ids` is [..., levels], with as many levels as were trained or fewer.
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

/// For `ids` of shape [..., levels], how many codes each level effectively uses: the exponential of their entropy.
torch::Tensor perplexity(const torch::Tensor& ids, int64_t codebook_size, const torch::Tensor& mask = {});

}  // namespace kinetok::nn
