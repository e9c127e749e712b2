#pragma once

#include "kinetok/nn/ema_weights.h"

namespace kinetok::lift {

/// A checkpoint's tensors. An exported model has neither.
constexpr const char* kWhiteningMean = "whitening_mean";
constexpr const char* kWhiteningMatrix = "whitening_matrix";

/// Most of the spread of keypoints is where the body stands in the image, which says little about its pose. Training
/// takes them through `(frame - mean) * matrix`, which evens the spread out. That is linear, so the first layer can
/// absorb it afterwards.
struct Whitening {
  torch::Tensor mean;    // [2 * keypoints]
  torch::Tensor matrix;  // [2 * keypoints, 2 * keypoints]

  /// `clips` are [frames, keypoints, 2]. Training will add noise with the standard deviation `noise`.
  static Whitening fit(const std::vector<torch::Tensor>& clips, double noise);

  /// Of [..., keypoints, 2].
  torch::Tensor apply(const torch::Tensor& keypoints) const;
  Whitening inverse() const;
  /// Changes a lifter so that it gives for plain keypoints what it gave for whitened ones.
  void fold_into(torch::nn::Module& lifter) const;
};

}  // namespace kinetok::lift
