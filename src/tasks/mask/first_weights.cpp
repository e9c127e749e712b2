#include "tasks/mask/first_weights.h"

#include <torch/nn/init.h>
#include <torch/nn/modules/conv.h>
#include <torch/utils.h>

#include <cmath>

namespace kinetok::masks {
namespace {

/// Of He's scale, where a layer has a part that is not random, and in the last layer.
constexpr double kQuietGain = 0.3;

void draw_for_relu(const torch::Tensor& weight, int64_t terms) {
  weight.normal_(0, std::sqrt(2.0 / static_cast<double>(terms)));
}

/// `weight` is [outputs, inputs, 4, 4]. Channels come in pairs of x and -x, which carry x through a ReLU unchanged.
void add_linear_path(const torch::Tensor& weight, double gain) {
  const int64_t outputs = weight.size(0) / 2;
  const int64_t inputs = weight.size(1) / 2;
  if (outputs == 0) return;
  torch::Tensor mix = torch::nn::init::orthogonal_(torch::empty({outputs, std::max<int64_t>(inputs, 1)}));
  mix = torch::cat({mix, -mix});
  if (inputs > 0) mix = torch::cat({mix, -mix}, 1);
  const torch::Tensor tent = torch::tensor({1.0F, 3.0F, 3.0F, 1.0F}) / 8;
  weight.mul_(kQuietGain)
      .narrow(0, 0, mix.size(0))
      .narrow(1, 0, mix.size(1))
      .add_(mix.unsqueeze(2).unsqueeze(3) * tent.outer(tent), gain);
}

}  // namespace

void draw_first_weights(MaskTokenizerImpl& model) {
  const torch::NoGradGuard no_grad;
  for (const auto& item : model.named_modules("", /*include_self=*/false)) {
    if (auto* up = item.value()->as<torch::nn::ConvTranspose2d>()) {
      constexpr int64_t kTapsPerOutput = 4;  // of the 16
      draw_for_relu(up->weight, up->weight.size(0) * kTapsPerOutput);
      add_linear_path(up->weight.transpose(0, 1), kTapsPerOutput);
      up->bias.zero_();
    } else if (auto* layer = item.value()->as<torch::nn::Conv2d>()) {
      draw_for_relu(layer->weight, layer->weight[0].numel());
      if (layer->weight.size(3) == 4) add_linear_path(layer->weight, 1);
      if (item.key().ends_with("net.4")) layer->weight.zero_();  // a residual block starts as the identity
      if (item.key() == "decoder.12") layer->weight.mul_(kQuietGain);
      layer->bias.zero_();
    }
  }
}

}  // namespace kinetok::masks
