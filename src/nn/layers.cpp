#include "kinetok/nn/layers.h"

#include <torch/nn/modules/conv.h>
#include <torch/nn/modules/linear.h>
#include <torch/utils.h>

#include <cmath>

#include "base/fail.h"

namespace kinetok::nn {

EMANormImpl::EMANormImpl(double beta) : beta_(beta), magnitude_(register_buffer("magnitude_ema", torch::ones({}))) {
  if (std::isnan(beta) || beta < 0 || beta > 1) fail_usage("EMANorm: expected a beta from 0 to 1, found ", beta);
}

torch::Tensor EMANormImpl::forward(const torch::Tensor& values) {
  if (is_training() && values.numel() > 0) {
    magnitude_.copy_(
        torch::lerp(values.detach().to(torch::kFloat).square().mean(), magnitude_.to(torch::kFloat), beta_));
  }
  return values * magnitude_.rsqrt();
}

TimestepEmbeddingImpl::TimestepEmbeddingImpl(const TimestepEmbeddingOptions& options) : options_(options) {
  if (options.dim < 1 || !(options.max_period > 0))
    fail_usage("TimestepEmbedding: dim and max_period must be positive");
  if (options.zero_weight) weight_ = register_parameter("weight", torch::zeros({options.dim}));
}

torch::Tensor TimestepEmbeddingImpl::forward(const torch::Tensor& times) {
  const int64_t waves = options_.dim / 2;
  // Made on the CPU: phases reach 1,000, so a rate's last bit would show as a difference between devices.
  const torch::Tensor rates = (torch::arange(waves, torch::kFloat) * -std::log(options_.max_period) / waves).exp();
  const torch::Tensor phases =
      (times.to(torch::kFloat) * options_.time_factor).unsqueeze(-1) * rates.to(times.device());
  torch::Tensor embedding = torch::constant_pad_nd(torch::cat({phases.cos(), phases.sin()}, -1), {0, options_.dim % 2});
  if (times.is_floating_point()) embedding = embedding.to(times.scalar_type());
  return weight_.defined() ? embedding * weight_ : embedding;
}

EmbedContainerImpl::EmbedContainerImpl(const torch::Tensor& initial)
    : tensor_(register_parameter("tensor", initial.detach().clone())) {}

void zero_init(torch::nn::Module& module) {
  if (module.as<torch::nn::Linear>() == nullptr && module.as<torch::nn::Conv1d>() == nullptr &&
      module.as<torch::nn::Conv2d>() == nullptr && module.as<torch::nn::Conv3d>() == nullptr) {
    return;
  }
  const torch::NoGradGuard no_grad;
  for (const torch::Tensor& parameter : module.parameters(/*recurse=*/false)) parameter.zero_();
}

}  // namespace kinetok::nn
