#include "kinetok/nn/temporal_lifter.h"

#include <torch/nn/modules/container/modulelist.h>

#include "base/fail.h"

namespace kinetok::nn {
namespace {

constexpr int64_t kLongestReceptiveField = 10'000;

/// [B, T, C] to [B, T', width * C]: the frames that each output of a convolution reads, side by side. A dilation of 0
/// stands for windows that do not overlap.
torch::Tensor frame_windows(const torch::Tensor& frames, int64_t width, int64_t dilation) {
  if (dilation == 0) return frames.reshape({frames.size(0), frames.size(1) / width, width * frames.size(2)});
  std::vector<torch::Tensor> taps;
  taps.reserve(width);
  for (int64_t tap = 0; tap < width; ++tap)
    taps.push_back(frames.narrow(1, tap * dilation, frames.size(1) - (width - 1) * dilation));
  return torch::cat(taps, 2);
}

/// With channels last, a convolution is one matrix product. That is much faster than `conv1d` on few frames.
torch::Tensor convolve_windows(const torch::nn::Conv1d& conv, const torch::Tensor& windows) {
  return torch::linear(windows, conv->weight.transpose(1, 2).flatten(1), conv->bias);
}

}  // namespace

TemporalLifterImpl::TemporalLifterImpl(TemporalLifterOptions options) : options_(std::move(options)) {
  const std::vector<int64_t>& widths = options_.filter_widths;
  int64_t field = widths.empty() ? 0 : 1;
  for (const int64_t width : widths)
    field = width > 0 && width % 2 == 1 && field <= kLongestReceptiveField / width ? field * width : 0;
  if (field == 0) {
    fail("filter_widths: expected odd numbers whose product is at most ", kLongestReceptiveField, ", found ",
         quote(shape_text(widths)));
  }
  if (std::min({options_.keypoints, options_.joints, options_.channels}) < 1)
    fail_usage("TemporalLifter: keypoints, joints and channels must be positive");
  pad_ = field / 2;

  const int64_t channels = options_.channels;
  const auto add_layer = [&](int64_t inputs, int64_t width) {
    layers_.push_back({torch::nn::Conv1d(torch::nn::Conv1dOptions(inputs, channels, width).bias(false)),
                       torch::nn::BatchNorm1d(channels)});
  };
  add_layer(2 * options_.keypoints, widths.front());
  register_module("expand_conv", layers_.front().conv);
  register_module("expand_bn", layers_.front().norm);
  const auto convs = register_module("layers_conv", torch::nn::ModuleList());
  const auto norms = register_module("layers_bn", torch::nn::ModuleList());
  for (size_t block = 1; block < widths.size(); ++block) {
    for (const int64_t width : {widths[block], int64_t{1}}) {
      add_layer(channels, width);
      convs->push_back(layers_.back().conv);
      norms->push_back(layers_.back().norm);
    }
  }
  shrink_ = register_module("shrink", torch::nn::Conv1d(channels, 3 * options_.joints, 1));
}

torch::Tensor TemporalLifterImpl::activate(size_t layer, const torch::Tensor& windows) {
  const torch::Tensor mixed = convolve_windows(layers_[layer].conv, windows.flatten(0, 1));
  return torch::dropout(layers_[layer].norm(mixed).relu_(), options_.dropout, is_training())
      .unflatten(0, {windows.size(0), windows.size(1)});
}

torch::Tensor TemporalLifterImpl::forward(const torch::Tensor& keypoints) {
  if (keypoints.dim() != 4 || keypoints.size(1) <= 2 * pad_ || keypoints.size(2) != options_.keypoints ||
      keypoints.size(3) != 2) {
    fail("TemporalLifter: expected shape [batch, at least ", 2 * pad_ + 1, " frames, ", options_.keypoints,
         ", 2], found ", shape_text(keypoints.sizes().vec()));
  }
  const std::vector<int64_t>& widths = options_.filter_widths;
  int64_t dilation = keypoints.size(1) == 2 * pad_ + 1 ? 0 : 1;
  torch::Tensor hidden = activate(0, frame_windows(keypoints.flatten(2), widths.front(), dilation));
  for (size_t block = 1; block < widths.size(); ++block) {
    dilation *= widths[block - 1];
    const torch::Tensor windows = frame_windows(hidden, widths[block], dilation);
    const int64_t own_tap = options_.causal ? widths[block] - 1 : widths[block] / 2;
    hidden = windows.narrow(2, own_tap * options_.channels, options_.channels) +
             activate(2 * block, activate(2 * block - 1, windows));
  }
  return convolve_windows(shrink_, hidden).unflatten(2, {options_.joints, 3});
}

}  // namespace kinetok::nn
