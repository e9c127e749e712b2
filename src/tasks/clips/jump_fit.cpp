#include "tasks/clips/jump_fit.h"

#include "nn/architectures/options.h"
#include "runtime/jump_coder.h"

namespace kinetok::clips {

std::optional<JumpCodes> choose_jumps(const Config& config, const FeatureSet& features, const ModelFile* earlier) {
  constexpr float kReachInRanges = 1.5F;
  const ActionLayout* actions = features.representation.actions;
  if (actions == nullptr) return std::nullopt;
  if (earlier != nullptr) return read_graph(exported(*earlier, Weights::kLive)).jumps;
  const auto quantizer = config.read<nn::QuantizerOptions>();
  if (!actions->array.cut_off || quantizer.type != "ema") return std::nullopt;  // the key `jumps` sets the cut-off
  // Jumps take at most two thirds of a step's tokens, and three quarters of the first level's ids.
  JumpCodes jumps{.stride = actions->chunk, .codes = config.read<nn::CodeOptions>().codes, .most = quantizer.depth / 3};
  for (size_t c = 0; 4 * std::ssize(features.scale) <= jumps.codes && c < features.scale.size(); ++c) {
    const auto [least, most] = actions->array.ranges[c];
    jumps.ranges.push_back(
        {(least - features.mean[c]) / features.scale[c], (most - features.mean[c]) / features.scale[c]});
  }
  const int64_t room =
      jumps.most == 0 || jumps.stride == 1 ? 0 : (3 * jumps.codes / 4 - std::ssize(jumps.ranges)) / (jumps.stride - 1);
  for (const int64_t channel :
       std::span(actions->stepped).first(std::min<int64_t>(room, std::ssize(actions->stepped)))) {
    const auto [least, most] = actions->array.ranges[channel];
    jumps.features.push_back(channel);
    jumps.reaches.push_back(kReachInRanges * (most - least) / features.scale[channel]);
  }
  return jumps.first_id() == jumps.codes ? std::nullopt : std::optional(jumps);
}

void remove_jumps(const JumpCodes& jumps, std::span<const float> scale, std::span<float> frames) {
  std::vector<int32_t> ids;
  for (const size_t size = jumps.stride * scale.size(); frames.size() >= size; frames = frames.subspan(size))
    take_jumps(jumps, frames.first(size), ids, scale);
}

}  // namespace kinetok::clips
