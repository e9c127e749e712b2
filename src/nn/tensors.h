#pragma once

#include <span>
#include <string_view>

#include "formats/safetensors.h"
#include "kinetok/nn/ema_weights.h"

/// Between LibTorch's tensors and our plain arrays.
namespace kinetok::nn {

/// A view, which must not be written to or outlive `values`.
torch::Tensor view_of(std::span<const float> values, const Shape& shape);
inline torch::Tensor view_of(const Array<float>& array) { return view_of(array.values(), array.shape()); }

Array<float> to_array(const torch::Tensor& tensor);

void store_state(const State& state, std::string_view prefix, TensorMap& tensors);
/// Views of the tensors under `prefix`, named without it.
State view_state(const TensorMap& tensors, std::string_view prefix);

}  // namespace kinetok::nn
