#include "nn/conv_stack.h"

#include <torch/utils.h>

#include <algorithm>

namespace kinetok::nn {

ConvStack::ConvStack(const std::vector<int64_t>& input_parts, std::vector<ConvLayer> layers)
    : layers_(std::move(layers)) {
  torch::Tensor inputs = torch::tensor(input_parts);
  for (const ConvLayer& layer : layers_) {
    const torch::Tensor outputs = torch::tensor(layer.parts);
    const torch::Tensor mask =
        (outputs.repeat(layer.upsample).view({-1, 1, 1}) == inputs.view({1, -1, 1})).to(torch::kFloat);
    const torch::Tensor bound = (mask.sum(1, /*keepdim=*/true) * layer.taps / 3).rsqrt() * (layer.residual > 0 ? 0 : 1);
    const torch::Tensor weight = (torch::rand({mask.size(0), mask.size(1), layer.taps}) * 2 - 1) * bound * mask;
    const auto module = register_module(layer.name, std::make_shared<torch::nn::Module>());
    weights_.push_back({module->register_parameter("weight", weight),
                        module->register_parameter("bias", torch::zeros({weight.size(0)})),
                        mask.all().item<bool>() ? torch::Tensor() : mask});
    inputs = outputs;
  }
}

torch::Tensor ConvStack::forward(torch::Tensor x) {
  std::vector<torch::Tensor> inputs;
  for (const ConvLayer& layer : layers_) {
    auto& [weight, bias, mask] = weights_[inputs.size()];
    inputs.push_back(x);
    const int64_t batch = x.size(0);
    const int64_t frames = x.size(1);
    if (layer.taps == layer.stride) {
      x = x.reshape({batch, frames / layer.stride, -1});
    } else {
      const torch::Tensor padded = torch::constant_pad_nd(x, {0, 0, layer.pad_left(), 0});
      std::vector<torch::Tensor> taps(layer.taps);
      for (int64_t tap = 0; tap < layer.taps; ++tap) {
        taps[tap] =
            padded.slice(1, tap * layer.dilation, tap * layer.dilation + frames - layer.stride + 1, layer.stride);
      }
      x = torch::cat(taps, 2);
    }
    // What the mask hides starts at zero and gets no gradient, so the stored weights need no mask.
    if (mask.defined()) mask = mask.to(weight.device());
    x = torch::linear(x, (mask.defined() ? weight * mask : weight).transpose(1, 2).flatten(1), bias);
    if (layer.negative_slope != 1) x = torch::leaky_relu(x, layer.negative_slope);
    if (layer.mute_padding) x = x * (torch::arange(x.size(1), x.device()) >= layer.pad_left()).unsqueeze(1);
    if (layer.residual > 0) x = x + inputs[inputs.size() - layer.residual];
    x = x.reshape({batch, -1, std::ssize(layer.parts)});
  }
  return x;
}

const ConvStack::Weights& ConvStack::weights_of(const std::string& layer) const {
  return weights_.at(std::ranges::find(layers_, layer, &ConvLayer::name) - layers_.begin());
}

void ConvStack::assign(const std::string& layer, const torch::Tensor& weight, const torch::Tensor& bias) {
  const torch::NoGradGuard no_grad;
  const Weights& own = weights_of(layer);
  own.weight.copy_(weight.reshape({own.weight.size(2), own.weight.size(1), -1}).permute({2, 1, 0}));
  if (own.mask.defined()) own.weight.mul_(own.mask.to(own.weight.device()));
  own.bias.copy_(bias);
}

void ConvStack::freeze(const std::string& layer) {
  weights_of(layer).weight.set_requires_grad(false);
  weights_of(layer).bias.set_requires_grad(false);
}

}  // namespace kinetok::nn
