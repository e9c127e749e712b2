#include "nn/architectures/linear_fit.h"

namespace kinetok::nn {
namespace {

/// The default stride keeps the wait for a whole step within this.
constexpr double kLongestWaitSeconds = 0.4;
constexpr int64_t kLongestUsualStride = 16;
/// Frames by which a rate such as 29.97 may fall short of a whole stride.
constexpr double kStrideSlack = 0.05;
constexpr double kBlockSlope = 0.1;

enum class Init : uint8_t { kRandom, kPca };

struct StridedOptions {
  static constexpr const char* kTopic = "The model";

  std::optional<int64_t> stride;
  int64_t hidden_width = 128;
  int64_t encoder_blocks = 0;
  int64_t decoder_blocks = 0;
  Init init = Init::kRandom;
  bool freeze_basis = false;

  void declare(KeyList& list) {
    list.kind = KeyKind::kModel;
    list.add("stride", stride, "strided: frames in a step; by default 0.4 s, and at most 16", {1, 256});
    list.add("hidden_width", hidden_width, "strided: channels at the frame rate", {1, kMostChannels});
    list.add("encoder_blocks", encoder_blocks, "strided: residual blocks in the encoder", {0, 256});
    list.add("decoder_blocks", decoder_blocks, "strided: residual blocks in the decoder", {0, 256});
    list.add_choice("init", init, "strided: random, or pca to fit the linear layers to the data", {"random", "pca"});
    list.add("freeze_basis", freeze_basis, "strided: the layers that pca fits stay as they are");
  }
};

/// The part of each channel, at the frame rate and at the step rate.
struct StridedWidths {
  std::vector<int64_t> hidden;
  std::vector<int64_t> latent;
};

StridedWidths strided_widths(const Config& config, const StridedOptions& own, const FeatureShape& features,
                             int64_t stride) {
  const auto quantizer = config.read<QuantizerOptions>();
  StridedWidths widths;
  const std::vector<int64_t> levels = levels_by_part(config, features);
  for (int64_t part = 0; part < std::ssize(levels); ++part) {
    int64_t hidden = own.hidden_width;
    int64_t latent = (config.read<LatentOptions>().width * levels[part] + quantizer.depth - 1) / quantizer.depth;
    if (own.init == Init::kPca) {  // there are no more principal components than values
      hidden = std::min<int64_t>(hidden, std::ranges::count(features.parts, part));
      latent = std::min(latent, hidden * stride);
    }
    widths.hidden.insert(widths.hidden.end(), hidden, part);
    widths.latent.insert(widths.latent.end(),
                         std::max(latent, least_latent_width(config) * (part == 0 ? quantizer.groups : 1)), part);
  }
  return widths;
}

void add_blocks(int64_t count, const std::vector<int64_t>& hidden, std::vector<ConvLayer>& layers) {
  for (int64_t block = 0; block < count; ++block) {
    const int64_t dilation = 1 + block % 3;
    layers.push_back({Convolution{.name = concat("block", block, "_in"),
                                  .pad_left = 2 * dilation,
                                  .taps = 3,
                                  .dilation = dilation,
                                  .negative_slope = kBlockSlope},
                      hidden});
    layers.push_back({Convolution{.name = concat("block", block, "_out"), .residual = 2}, hidden});
  }
}

Architecture make_strided(const Config& config, const FeatureShape& features) {
  const auto own = config.read<StridedOptions>();
  const int64_t stride = own.stride.value_or(std::clamp<int64_t>(
      static_cast<int64_t>(kLongestWaitSeconds * features.fps + kStrideSlack), 1, kLongestUsualStride));
  const bool fitted = own.init == Init::kPca;
  if (own.freeze_basis && !fitted) fail_usage("freeze_basis needs init pca");
  const StridedWidths widths = strided_widths(config, own, features, stride);

  std::vector<ConvLayer> down{{Convolution{.name = "in"}, widths.hidden}};
  add_blocks(own.encoder_blocks, widths.hidden, down);
  down.push_back({Convolution{.name = "down", .taps = stride, .stride = stride}, widths.latent});
  // The step before tells where this one starts. A clip's first step has none, and is left alone.
  std::vector<ConvLayer> up{
      {Convolution{.name = "context", .pad_left = 1, .taps = 2, .mute_padding = true, .residual = 1}, widths.latent},
      {Convolution{.name = "up", .upsample = stride}, widths.hidden}};
  add_blocks(own.decoder_blocks, widths.hidden, up);
  up.push_back({Convolution{.name = "out"}, features.parts});

  StackedNetwork stacks = stacked_network(config, features, down, up);
  if (own.freeze_basis) {
    for (const char* name : {"in", "down"}) stacks.encoder->freeze(name);
    for (const char* name : {"context", "up", "out"}) stacks.decoder->freeze(name);
  }

  const double dropout = config.read<QuantizerOptions>().level_dropout;
  const Fit fit_basis = [=](const FitData& data) {
    // The blocks start as the identity, so the linear layers are the whole network.
    const LinearPath path = fit_linear_path(data, {features.parts, widths.hidden, widths.latent, stride});
    stacks.encoder->assign("in", path.in.weight, path.in.bias);
    stacks.encoder->assign("down", path.down.weight, path.down.bias);
    stacks.decoder->assign("up", path.up.weight, path.up.bias);
    stacks.decoder->assign("out", path.out.weight, path.out.bias);
    const ResidualQuantizer& quantizer = stacks.network.quantizer;
    const torch::Tensor& latents = path.latents;
    quantizer.fit(latents.transpose(0, 1).flatten(0, 1));
    const torch::Tensor kept = levels_to_keep(torch::rand({latents.size(0), 1}), std::ssize(quantizer.levels), dropout);
    const Affine context = fit_context(latents, quantizer.quantize(latents, {}, kept).values, widths.latent);
    stacks.decoder->assign("context", context.weight, context.bias);
  };
  stacks.network.fit = fitted ? fit_basis : fit_codes(stacks.network, 2 * stride);
  return stacks.network;
}

}  // namespace

ArchitectureType strided_type() { return {"strided", make_strided, {key_owner<StridedOptions>()}}; }

}  // namespace kinetok::nn
