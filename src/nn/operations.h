#pragma once

#include <torch/types.h>

#include "graph/operation.h"

/// A graph's operations in LibTorch, for training and for inference on any device.
namespace kinetok::nn {

/// What one operation computes with: a convolution's weight and bias, or an overlap's fade as `weight`.
struct OperationTensors {
  torch::Tensor weight;
  torch::Tensor bias;
};

/// The operation's own values, on `device`. On the CPU they are views of it.
OperationTensors tensors_of(const Operation& operation, torch::Device device);

/// [B, T, C] to [B, T', C']. If rows end at different frames, `lengths` has each one's, and follows it through.
torch::Tensor run_operations(std::span<const Operation> operations, std::span<const OperationTensors> tensors,
                             torch::Tensor x, std::span<int64_t> lengths = {});

}  // namespace kinetok::nn
