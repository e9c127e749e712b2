#include "graph/temporal_vertex.h"

#include <array>

namespace kinetok {
namespace {

/// Five convolutions with leaky ReLUs between them. The input is padded once, by the whole receptive field.
Json stack(std::string_view prefix, const std::array<int, 5>& dilations) {
  Json operations = Json::array();
  for (size_t i = 0; i < dilations.size(); ++i) {
    operations.push_back({{"op", "conv"},
                          {"name", concat(prefix, 2 * i)},
                          {"dilation", dilations[i]},
                          {"pad_left", i == 0 ? 7 : 0},
                          {"negative_slope", i + 1 < dilations.size() ? 0.2 : 1.0}});
  }
  return operations;
}

}  // namespace

Json temporal_vertex_operations(int64_t levels) {
  Json codebooks = Json::array();
  for (int64_t level = 0; level < levels; ++level)
    codebooks.push_back(concat("quantizer.layers.", level, "._codebook"));
  return {{"encoder", stack("encoder.enc.", {1, 1, 2, 3, 1})},
          {"quantizer", {{"type", "residual_vq"}, {"codebooks", codebooks}}},
          {"decoder", stack("decoder.dec.", {1, 2, 3, 1, 1})}};
}

}  // namespace kinetok
