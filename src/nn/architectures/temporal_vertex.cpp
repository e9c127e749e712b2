#include "graph/temporal_vertex.h"

#include "nn/architectures/architecture.h"

namespace kinetok::nn {
namespace {

Architecture make_temporal_vertex(const Config& config, const FeatureShape& features) {
  if (!features.part_levels.empty()) fail_usage("parts needs arch strided or lapped, as in the motion presets");
  const int64_t width = std::ssize(features.parts);
  const int64_t latent = config.read<LatentOptions>().width;
  const auto module = std::make_shared<torch::nn::Module>();
  const auto encoder = module->register_module("encoder", TemporalVertexEncoder(width, latent));
  const auto decoder = module->register_module("decoder", TemporalVertexDecoder(width, latent));
  const ResidualQuantizer quantizer = make_quantizer(
      config, {std::vector<int64_t>(latent), levels_by_part(config, features), PlainQuantizer::kWithoutDropout},
      *module);
  Graph graph = temporal_vertex_graph(0);
  graph.levels = quantizer.levels;
  Architecture network{module, [=](const torch::Tensor& frames) { return encoder->forward(frames); }, quantizer,
                       [=](const torch::Tensor& latents) { return decoder->forward(latents); }, graph};
  if (quantizer.fit) network.fit = fit_codes(network, std::get<Convolution>(graph.encoder.front()).pad_left + 1);
  return network;
}

}  // namespace

ArchitectureType temporal_vertex_type() { return {"temporal_vertex", make_temporal_vertex}; }

}  // namespace kinetok::nn
