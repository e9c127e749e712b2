#pragma once

#include <map>
#include <string>
#include <string_view>

#include "kinetok/base/array.h"

namespace kinetok {

using TensorMap = std::map<std::string, Array<float>>;

/// A safetensors file. Every number type is read as float32.
struct Safetensors {
  TensorMap tensors;
  std::map<std::string, std::string> metadata;
};

Safetensors parse_safetensors(std::string_view bytes);
/// Tensors are written as float32; or with `packs_halves` as float16, where that changes no value.
std::string safetensors_bytes(const TensorMap& tensors, const std::map<std::string, std::string>& metadata,
                              bool packs_halves = false);

}  // namespace kinetok
