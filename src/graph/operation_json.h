#pragma once

#include "graph/operation.h"
#include "graph/tensor_source.h"

/// Operations in a model's description.
namespace kinetok {

/// Checks a list whose first operation takes `width` channels, and leaves the last one's outputs in `width`.
std::vector<Operation> read_operations(const Json& list, int64_t& width, TensorSource& tensors);

/// Sets `encoder` and `decoder`, and raises the file's version to the first that has all they use.
void write_operations(std::span<const Operation> encoder, std::span<const Operation> decoder, ModelFile& file);

}  // namespace kinetok
