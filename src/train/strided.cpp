#include "nn/conv_stack.h"
#include "train/linear_fit.h"
#include "train/stack_builder.h"

namespace kinetok::train {
namespace {

/// The default stride keeps the wait for a whole step within this.
constexpr double kLongestWaitSeconds = 0.4;
constexpr int64_t kLongestUsualStride = 16;

/// The part of each channel, at the frame rate and at the step rate.
struct StridedWidths {
  std::vector<int64_t> hidden;
  std::vector<int64_t> latent;
};

StridedWidths strided_widths(const Config& config, const FeatureShape& features, int64_t stride) {
  StridedWidths widths;
  const std::vector<int64_t> levels = levels_by_part(config);
  for (int64_t part = 0; part < std::ssize(levels); ++part) {
    int64_t hidden = config.hidden_width;
    int64_t latent = (config.output_emb_width * levels[part] + config.depth - 1) / config.depth;
    if (config.init == "pca") {  // there are no more principal components than values
      hidden = std::min<int64_t>(hidden, std::ranges::count(features.parts, part));
      latent = std::min(latent, hidden * stride);
    }
    widths.hidden.insert(widths.hidden.end(), hidden, part);
    widths.latent.insert(widths.latent.end(),
                         std::max(latent, least_latent_width(config) * (part == 0 ? config.groups : 1)), part);
  }
  return widths;
}

void add_blocks(int64_t count, const std::vector<int64_t>& hidden, std::vector<nn::ConvLayer>& layers) {
  for (int64_t block = 0; block < count; ++block) {
    layers.push_back({.name = concat("block", block, "_in"),
                      .parts = hidden,
                      .taps = 3,
                      .dilation = 1 + block % 3,
                      .negative_slope = 0.1});
    layers.push_back({.name = concat("block", block, "_out"), .parts = hidden, .residual = 2});
  }
}

Json describe_layers(const std::string& prefix, const nn::ConvStack& stack) {
  Json operations = Json::array();
  for (const nn::ConvLayer& layer : stack.layers()) {
    operations.push_back({{"op", "conv"},
                          {"name", prefix + layer.name},
                          {"dilation", layer.dilation},
                          {"stride", layer.stride},
                          {"pad_left", layer.pad_left()},
                          {"upsample", layer.upsample},
                          {"negative_slope", layer.negative_slope},
                          {"residual", layer.residual},
                          {"mute_padding", layer.mute_padding}});
  }
  return operations;
}

}  // namespace

Architecture make_strided(const Config& config, const FeatureShape& features) {
  const int64_t stride = config.stride.value_or(
      std::clamp<int64_t>(static_cast<int64_t>(kLongestWaitSeconds * features.fps + 0.05), 1, kLongestUsualStride));
  const bool fitted = config.init == "pca";
  if (config.freeze_basis && !fitted) fail_usage("freeze_basis needs init pca");
  const StridedWidths widths = strided_widths(config, features, stride);

  std::vector<nn::ConvLayer> down{{.name = "in", .parts = widths.hidden}};
  add_blocks(config.encoder_blocks, widths.hidden, down);
  down.push_back({.name = "down", .parts = widths.latent, .taps = stride, .stride = stride});
  // The step before tells where this one starts. A clip's first step has none, and is left alone.
  std::vector<nn::ConvLayer> up{
      {.name = "context", .parts = widths.latent, .taps = 2, .residual = 1, .mute_padding = true},
      {.name = "up", .parts = widths.hidden, .upsample = stride}};
  add_blocks(config.decoder_blocks, widths.hidden, up);
  up.push_back({.name = "out", .parts = features.parts});

  const auto module = std::make_shared<torch::nn::Module>();
  const auto encoder = module->register_module("encoder", std::make_shared<nn::ConvStack>(features.parts, down));
  const auto decoder = module->register_module("decoder", std::make_shared<nn::ConvStack>(widths.latent, up));
  const BuiltStack stack = build_stack(config, widths.latent, *module);
  if (config.freeze_basis) {
    for (const char* name : {"in", "down"}) encoder->freeze(name);
    for (const char* name : {"context", "up", "out"}) decoder->freeze(name);
  }

  const auto forward = [=](const torch::Tensor& frames, const nn::BatchInfo& info, const torch::Tensor& kept) {
    nn::CodecOutput output = stack.forward(encoder->forward(frames), info, kept);
    output.frames = decoder->forward(output.frames);
    return output;
  };
  const auto fit = [=](const FitData& data) {
    if (!fitted) {
      stack.module->fit(data.windows(2 * stride, kMostFittedValues, [&](const torch::Tensor& windows) {
        return encoder->forward(windows).select(1, -1).contiguous();
      }));
      return;
    }
    // The blocks start as the identity, so the linear layers are the whole network.
    const LinearPath path = fit_linear_path(data, {features.parts, widths.hidden, widths.latent, stride});
    encoder->assign("in", path.in.weight, path.in.bias);
    encoder->assign("down", path.down.weight, path.down.bias);
    decoder->assign("up", path.up.weight, path.up.bias);
    decoder->assign("out", path.out.weight, path.out.bias);
    const torch::Tensor& latents = path.latents;
    stack.module->fit(latents.transpose(0, 1).flatten(0, 1));
    const torch::Tensor kept = levels_to_keep(torch::rand({latents.size(0), 1}), stack.levels, config.level_dropout);
    const Affine context = fit_context(latents, stack.module->forward(latents, {}, kept).values, widths.latent);
    decoder->assign("context", context.weight, context.bias);
  };
  return {module,
          forward,
          {{"encoder", describe_layers("encoder.", *encoder)},
           {"quantizer", stack.description},
           {"decoder", describe_layers("decoder.", *decoder)}},
          stride,
          stack.levels,
          fit};
}

}  // namespace kinetok::train
