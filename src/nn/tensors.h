#pragma once

#include <span>
#include <string_view>

#include "kinetok/nn/ema_weights.h"
#include "tensors/safetensors.h"

/// Conversions between LibTorch's tensors and `Array`.
namespace kinetok::nn {

/// A read-only view, which must not outlive `values`.
torch::Tensor view_of(std::span<const float> values, const Shape& shape);
inline torch::Tensor view_of(const Array<float>& array) { return view_of(array.values(), array.shape()); }

Array<float> to_array(const torch::Tensor& tensor);

void store_state(const State& state, std::string_view prefix, TensorMap& tensors);
/// Views of the tensors under `prefix`, named without it.
State view_state(const TensorMap& tensors, std::string_view prefix);

}  // namespace kinetok::nn
