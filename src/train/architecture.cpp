#include "train/architecture.h"

#include "graph/temporal_vertex.h"
#include "train/stack_builder.h"

namespace kinetok::train {

Architecture make_architecture(const Config& config, const FeatureShape& features) {
  using Maker = Architecture (*)(const Config&, const FeatureShape&);
  const std::map<std::string, Maker> registry{{"temporal_vertex", make_temporal_vertex}, {"strided", make_strided}};
  return registry.at(config.arch)(config, features);
}

Architecture make_temporal_vertex(const Config& config, const FeatureShape& features) {
  const int64_t width = std::ssize(features.parts);
  const int64_t latent = config.output_emb_width;
  if (!config.rig.parts.empty()) fail_usage("parts needs arch strided, as in the motion preset");
  Json operations = temporal_vertex_operations(config.depth);
  if (config.quantizer == "ema" && config.groups == 1 && config.code_width.empty() && !config.code_gains &&
      config.level_dropout == 0) {
    const auto codec = std::make_shared<nn::TemporalVertexCodecImpl>(
        nn::TemporalVertexOptions{width, latent, config.depth, codebook_options(config), config.commit_all_levels});
    const auto forward = [codec](const torch::Tensor& frames, const nn::BatchInfo& info,
                                 const torch::Tensor& /*kept*/) { return codec->forward(frames, info); };
    return {codec, forward, operations, 1, config.depth};
  }

  const auto module = std::make_shared<torch::nn::Module>();
  const auto encoder = module->register_module("encoder", nn::TemporalVertexEncoder(width, latent));
  const auto decoder = module->register_module("decoder", nn::TemporalVertexDecoder(width, latent));
  const BuiltStack stack = build_stack(config, std::vector<int64_t>(latent), *module);
  operations["quantizer"] = stack.description;
  return {module,
          [=](const torch::Tensor& frames, const nn::BatchInfo& info, const torch::Tensor& kept) {
            nn::CodecOutput output = stack.forward(encoder->forward(frames), info, kept);
            output.frames = decoder->forward(output.frames);
            return output;
          },
          operations,
          1,
          stack.levels,
          [=](const FitData& data) {
            constexpr int64_t kReceptiveFrames = 8;
            stack.module->fit(data.windows(kReceptiveFrames, kMostFittedValues, [&](const torch::Tensor& windows) {
              return encoder->forward(windows).select(1, -1).contiguous();
            }));
          }};
}

}  // namespace kinetok::train
