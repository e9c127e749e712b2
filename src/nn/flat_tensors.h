#pragma once

#include <torch/types.h>

#include <mutex>
#include <vector>

namespace kinetok::nn {

/// Keeps tensors side by side in one, so that one operator serves them all. Each stays a tensor of its own shape.
class FlatTensors {
 public:
  explicit FlatTensors(std::vector<torch::Tensor> members) : members_(std::move(members)) {}

  /// Undefined if there are none. Moving or loading a module parts its tensors again, so this joins them when it must:
  /// on `device`, or else where they are.
  torch::Tensor get(std::optional<torch::Device> device = {});

 private:
  std::vector<torch::Tensor> members_;
  std::mutex mutex_;
  torch::Tensor flat_;
};

}  // namespace kinetok::nn
