#pragma once

#include "config/config.h"
#include "graph/level.h"
#include "kinetok/nn/quantizers.h"
#include "kinetok/nn/temporal_vertex.h"
#include "nn/architectures/options.h"

namespace kinetok::nn {

struct MadeLevel {
  std::shared_ptr<QuantizerImpl> module;
  Level layout;  // its search, and its digits or the name of its codes within the module
};

/// A value of the key `quantizer`.
struct QuantizerType {
  std::string name;
  /// It may take fewer than the `width` latent values on offer.
  MadeLevel (*make)(const Config& config, int64_t width);
  std::vector<KeyOwner> keys;
  int64_t (*least_width)(const Config& config) = [](const Config& /*config*/) { return int64_t{1}; };
};

std::vector<QuantizerType>& quantizer_types();

CodebookOptions codebook_options(const Config& config);

/// The latent values that a level cannot do with fewer of.
int64_t least_latent_width(const Config& config);

/// Level dropout. For each uniform draw in [0, 1), a number of levels: fewer than all with probability `dropout`, and
/// more often few than many.
torch::Tensor levels_to_keep(const torch::Tensor& draws, int64_t levels, double dropout);

struct ResidualQuantizer {
  std::function<Quantized(const torch::Tensor& latents, const BatchInfo& info, const torch::Tensor& kept)> quantize;
  /// Places the codes on latents [N, width]. Empty if they place themselves in the first steps.
  std::function<void(const torch::Tensor& latents)> fit;
  std::vector<Level> levels;
  int64_t codes = 0;  // in a level
  /// The latents of ids [..., levels], with all the levels or fewer. Empty if it cannot train with fewer.
  std::function<torch::Tensor(const torch::Tensor& ids)> look_up;

  /// Its `frames` are the quantized latents.
  CodecOutput forward(const torch::Tensor& latents, const BatchInfo& info, const torch::Tensor& kept) const;
};

/// When levels of plain codebooks stay as other projects have them, so that the network can be exported there.
enum class PlainQuantizer : uint8_t { kNever, kWithoutDropout, kEvenWithDropout };

struct LatentLayout {
  std::vector<int64_t> parts;   // of each value
  std::vector<int64_t> levels;  // of the body and of each part
  PlainQuantizer plain = PlainQuantizer::kNever;
};

/// The quantizer that the config asks for, registered in `owner`.
ResidualQuantizer make_quantizer(const Config& config, const LatentLayout& latent, torch::nn::Module& owner);

}  // namespace kinetok::nn
