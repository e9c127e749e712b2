#pragma once

#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/conv.h>

#include <vector>

/// VideoPose3D's dilated temporal convolution from 2D keypoints to 3D poses, with its tensor names.
namespace kinetok::nn {

/// The defaults are those of its published models.
struct TemporalLifterOptions {
  int64_t keypoints = 17;
  int64_t joints = 17;
  int64_t channels = 1024;
  /// Odd. Their product is the receptive field.
  std::vector<int64_t> filter_widths{3, 3, 3, 3, 3};
  /// A pose belongs to the last frame of its receptive field, and not to the middle one.
  bool causal = false;
  double dropout = 0.25;
};

class TemporalLifterImpl : public torch::nn::Module {
 public:
  explicit TemporalLifterImpl(TemporalLifterOptions options);

  /// [B, T + 2 * pad, keypoints, 2] to [B, T, joints, 3]. For T = 1 it computes only what that pose depends on.
  torch::Tensor forward(const torch::Tensor& keypoints);

  const TemporalLifterOptions& options() const { return options_; }
  /// The values of these names in `data::GeneratorOptions`.
  int64_t pad() const { return pad_; }
  int64_t causal_shift() const { return options_.causal ? pad_ : 0; }

 private:
  struct Layer {
    torch::nn::Conv1d conv{nullptr};
    torch::nn::BatchNorm1d norm{nullptr};
  };

  torch::Tensor activate(size_t layer, const torch::Tensor& windows);

  TemporalLifterOptions options_;
  int64_t pad_ = 0;
  std::vector<Layer> layers_;  // the first, then two for each block
  torch::nn::Conv1d shrink_{nullptr};
};

TORCH_MODULE(TemporalLifter);

}  // namespace kinetok::nn
