#pragma once

#include "kinetok/nn/residual_stack.h"
#include "kinetok/nn/temporal_vertex.h"
#include "train/config.h"

namespace kinetok::train {

nn::CodebookOptions codebook_options(const Config& config);

/// The levels of the body and of each part, in the order of `config.rig.parts`.
std::vector<int64_t> levels_by_part(const Config& config);
/// The latent values that a level of `config.quantizer` cannot do with fewer of.
int64_t least_latent_width(const Config& config);

/// Level dropout. For each of `lots` in [0, 1), a number of levels: fewer than all with probability `dropout`, and
/// more often few than many.
torch::Tensor levels_to_keep(const torch::Tensor& lots, int64_t levels, double dropout);

struct BuiltStack {
  std::shared_ptr<nn::ResidualStackImpl> module;
  Json description;  // for the runtime
  int64_t levels = 0;
  int64_t codes = 0;

  /// Its `frames` are the quantized latents.
  nn::CodecOutput forward(const torch::Tensor& latents, const nn::BatchInfo& info, const torch::Tensor& kept) const;
};

/// The quantizer that the config asks for, registered in `owner`. `column_parts` has the part of each latent value.
BuiltStack build_stack(const Config& config, const std::vector<int64_t>& column_parts, torch::nn::Module& owner);

}  // namespace kinetok::train
