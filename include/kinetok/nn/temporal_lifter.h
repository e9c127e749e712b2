#pragma once

#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/conv.h>

#include <vector>

#include "kinetok/export.h"

/// VideoPose3D's dilated temporal convolution from 2D keypoints to 3D poses, with its tensor names.
namespace kinetok::nn {

/// The defaults are those of VideoPose3D's published models.
struct TemporalLifterOptions {
  int64_t keypoints = 17;
  int64_t joints = 17;
  int64_t channels = 1024;
  std::vector<int64_t> filter_widths{3, 3, 3, 3, 3};  ///< odd; their product is the receptive field in frames
  bool causal = false;  ///< predicts the pose of the receptive field's last frame, instead of its middle frame
  double dropout = 0.25;
};

class KINETOK_EXPORT TemporalLifterImpl : public torch::nn::Module {
 public:
  explicit TemporalLifterImpl(TemporalLifterOptions options);

  /// `keypoints` [B, T + 2 * pad, keypoints, 2] to poses [B, T, joints, 3]. T = 1 skips all unneeded activations.
  torch::Tensor forward(const torch::Tensor& keypoints);

  const TemporalLifterOptions& options() const { return options_; }
  /// The `pad` and `causal_shift`, in frames, to set in `data::GeneratorOptions` for this model.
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
  std::vector<Layer> layers_;  // the input layer, then two for each residual block
  torch::nn::Conv1d shrink_{nullptr};
};

TORCH_MODULE(TemporalLifter);

}  // namespace kinetok::nn
