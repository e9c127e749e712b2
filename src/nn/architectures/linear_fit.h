#pragma once

#include "nn/architectures/steps.h"

/// The linear layers of the strided and lapped architectures, in closed form. Parts do not mix.
namespace kinetok::nn {

struct LinearPath {
  Affine in;    // a frame's features to its principal components
  Affine down;  // those of a step's frames to the step's
  Affine up;
  Affine out;
  torch::Tensor latents;  // [N, 2, width], of the windows that it was fitted to
  /// [N, stride + overlap, hidden]: the frames that each window's second step is to give. Only if steps overlap.
  torch::Tensor rows;
  int64_t frames = 0;  // in the training set
};

/// Distances between latents are then those of the metric between their frames.
LinearPath fit_linear_path(const FitData& data, const std::vector<int64_t>& feature_parts, const StepShape& shape);

/// What to add to a quantized latent, given the one before it and itself. Both tensors are [N, steps, width].
Affine fit_context(const torch::Tensor& latents, const torch::Tensor& quantized, const std::vector<int64_t>& parts);

/// `up` for steps that may overlap: from `latents`, which stand for the path's, to all the frames that a step touches.
Affine fit_overlapping_up(const LinearPath& path, const torch::Tensor& latents, const StepShape& shape);

/// A decoder for overlapping steps. `widen` adds empty channels to the latent, `context` fills them from this step and
/// the one before, and `up` turns them into a correction of the frames that the two share.
struct JoinedSteps {
  Affine widen;
  Affine context;
  Affine up;
};

/// `channels` is the part of each latent value, and then of each added channel.
JoinedSteps fit_joined_steps(const LinearPath& path, const torch::Tensor& quantized, const StepShape& shape,
                             const std::vector<int64_t>& channels);

/// The eigenvectors of a symmetric matrix as columns, the largest first. Columns that it has no more of are zero.
torch::Tensor principal_axes(const torch::Tensor& covariance, int64_t count);
/// A power of a symmetric matrix whose eigenvalues are not negative.
torch::Tensor matrix_root(const torch::Tensor& symmetric, double power);

}  // namespace kinetok::nn
