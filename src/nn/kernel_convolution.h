#pragma once

#include <torch/types.h>

#include "graph/operation.h"

/// Training on the CPU with the runtime's kernel. BLAS libraries run at a fraction of its speed on AMD's processors.
namespace kinetok::nn {

/// Whether `x` [B, T, C] is float32 on the CPU, outside autocast, and has enough rows to repay laying weights out.
bool suits_kernel(const torch::Tensor& x);

/// The padding, taps and closing activation of `conv`, whose stride must be 1. `weight` is [outputs, inputs, taps].
torch::Tensor convolve_with_kernel(const Convolution& conv, const torch::Tensor& x, const torch::Tensor& weight,
                                   const torch::Tensor& bias);

/// `torch::linear` on [B, T, C], with the kernel where that suits. `bias` may be undefined.
torch::Tensor linear(const torch::Tensor& x, const torch::Tensor& weight, const torch::Tensor& bias = {});

}  // namespace kinetok::nn
