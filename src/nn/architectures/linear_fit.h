#pragma once

#include "nn/architectures/architecture.h"

/// The linear layers of the strided architecture, in closed form. Parts do not mix.
namespace kinetok::nn {

struct Affine {
  torch::Tensor weight;  // [inputs, outputs]
  torch::Tensor bias;
};

struct LinearPath {
  Affine in;    // a frame's features to its principal components
  Affine down;  // those of a step's frames to the step's
  Affine up;
  Affine out;
  torch::Tensor latents;  // [N, 2, width], of the windows that it was fitted to
};

struct PathShape {
  std::vector<int64_t> features;  // the part of each
  std::vector<int64_t> hidden;
  std::vector<int64_t> latent;
  int64_t stride = 1;
};

/// Distances between latents are then those of the metric between their frames.
LinearPath fit_linear_path(const FitData& data, const PathShape& shape);

/// What to add to a quantized latent, given the one before it and itself. Both tensors are [N, steps, width].
Affine fit_context(const torch::Tensor& latents, const torch::Tensor& quantized, const std::vector<int64_t>& parts);

/// The eigenvectors of a symmetric matrix as columns, the largest first. Columns that it has no more of are zero.
torch::Tensor principal_axes(const torch::Tensor& covariance, int64_t count);
/// A power of a symmetric matrix whose eigenvalues are not negative.
torch::Tensor matrix_root(const torch::Tensor& symmetric, double power);

}  // namespace kinetok::nn
