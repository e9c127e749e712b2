#pragma once

#include <torch/types.h>

namespace kinetok::nn {

/// A convolution and a leaky ReLU over float32 `rows` [N, inputs], where each tap looks `shift` rows further. `weight`
/// is [outputs, inputs, taps]. Both directions are matrix products that add up in place, and copy no activations.
torch::Tensor convolve_rows(const torch::Tensor& rows, const torch::Tensor& weight, const torch::Tensor& bias,
                            int64_t shift, double negative_slope);

}  // namespace kinetok::nn
