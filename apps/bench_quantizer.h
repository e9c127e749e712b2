#pragma once

#include <torch/types.h>

#include "base/json.h"
#include "config/config.h"

namespace kinetok {

/// Times residual quantization alone, on normal latents, as libraries that hold nothing else are timed.
Json bench_quantizer(const Config& config, torch::Device device);

}  // namespace kinetok
