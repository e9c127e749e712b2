#pragma once

#include <string>

#include "codec/engine.h"

namespace kinetok::nn {

/// Runs a model's graph with LibTorch, on padded batches of clips.
std::unique_ptr<Engine> make_torch_engine(const Model& model, const std::string& device);

}  // namespace kinetok::nn
