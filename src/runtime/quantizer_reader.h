#pragma once

#include "runtime/quantizer.h"
#include "runtime/tensor_source.h"

namespace kinetok {

/// Checks and lays out the quantizer that a model describes. `codes` receives the number of ids of each level.
Quantizer read_quantizer(TensorSource& tensors, int64_t latent_width, std::vector<int64_t>& codes);

}  // namespace kinetok
