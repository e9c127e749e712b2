#include "nn/tensors.h"

#include "base/text.h"

namespace kinetok::nn {

torch::Tensor view_of(std::span<const float> values, const Shape& shape) {
  return torch::from_blob(const_cast<float*>(values.data()), shape, torch::kFloat);
}

Array<float> to_array(const torch::Tensor& tensor) {
  const torch::Tensor dense = tensor.detach().to(torch::kCPU, torch::kFloat).contiguous();
  const float* values = dense.const_data_ptr<float>();
  return {dense.sizes().vec(), {values, values + dense.numel()}};
}

void store_state(const State& state, std::string_view prefix, TensorMap& tensors) {
  for (const auto& [name, tensor] : state) tensors[concat(prefix, name)] = to_array(tensor);
}

State view_state(const TensorMap& tensors, std::string_view prefix) {
  State state;
  for (const auto& [name, array] : tensors) {
    if (name.starts_with(prefix)) state[name.substr(prefix.size())] = view_of(array);
  }
  return state;
}

}  // namespace kinetok::nn
