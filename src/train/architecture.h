#pragma once

#include <functional>
#include <memory>

#include "kinetok/nn/temporal_vertex.h"
#include "train/config.h"

namespace kinetok::train {

/// A codec's network, for LibTorch and as the runtime's list of operations.
struct Architecture {
  std::shared_ptr<torch::nn::Module> module;
  std::function<nn::CodecOutput(const torch::Tensor& frames, const nn::BatchInfo& info)> forward;
  Json operations;  // the `encoder`, `quantizer` and `decoder` of a model description
};

/// The one that `config.arch` names, with fresh weights.
Architecture make_architecture(const Config& config, int64_t features);

}  // namespace kinetok::train
