#pragma once

#include <torch/nn/module.h>
#include <torch/nn/pimpl.h>

#include "kinetok/export.h"

/// FlashWorld's small layers, with its tensor names.
namespace kinetok::nn {

/// Divides `values`, of any shape, by the square root of a moving average of their mean square. Training updates it.
class KINETOK_EXPORT EMANormImpl : public torch::nn::Module {
 public:
  /// `beta` is the fraction of the old average that each update keeps.
  explicit EMANormImpl(double beta);

  torch::Tensor forward(const torch::Tensor& values);

 private:
  double beta_;
  torch::Tensor magnitude_;
};

TORCH_MODULE(EMANorm);

struct TimestepEmbeddingOptions {
  int64_t dim = 0;
  double max_period = 10000;
  double time_factor = 1000;  ///< multiplies the times
  bool zero_weight = true;    ///< multiplies the result by a learned `weight`, which starts at zero
};

class KINETOK_EXPORT TimestepEmbeddingImpl : public torch::nn::Module {
 public:
  explicit TimestepEmbeddingImpl(const TimestepEmbeddingOptions& options);

  /// `times` [...] to [..., dim]: cosines, then sines, then a zero if `dim` is odd.
  torch::Tensor forward(const torch::Tensor& times);

 private:
  TimestepEmbeddingOptions options_;
  torch::Tensor weight_;
};

TORCH_MODULE(TimestepEmbedding);

/// One learned tensor as a module. The tensor starts as a copy of `initial`.
class KINETOK_EXPORT EmbedContainerImpl : public torch::nn::Module {
 public:
  explicit EmbedContainerImpl(const torch::Tensor& initial);

  torch::Tensor forward() { return tensor_; }

 private:
  torch::Tensor tensor_;
};

TORCH_MODULE(EmbedContainer);

/// Zeroes the weight and any bias of `module` if it is a linear layer or a convolution. Other modules are left
/// unchanged, so the function can be passed to a whole network's `apply`.
KINETOK_EXPORT void zero_init(torch::nn::Module& module);

}  // namespace kinetok::nn
