#include "graph/temporal_vertex.h"

#include <array>

namespace kinetok {
namespace {

/// Five convolutions with leaky ReLUs between them. The input is padded once, by the whole receptive field.
std::vector<Operation> causal_stack(std::string_view prefix, const std::array<int, 5>& dilations) {
  constexpr int64_t kReceptiveField = 8;
  constexpr double kNegativeSlope = 0.2;
  std::vector<Operation> operations;
  operations.reserve(dilations.size());
  for (size_t i = 0; i < dilations.size(); ++i) {
    operations.emplace_back(Convolution{.name = concat(prefix, 2 * i),
                                        .pad_left = i == 0 ? kReceptiveField - 1 : 0,
                                        .dilation = dilations[i],
                                        .negative_slope = i + 1 < dilations.size() ? kNegativeSlope : 1});
  }
  return operations;
}

}  // namespace

Graph temporal_vertex_graph(int64_t levels) {
  Graph graph{.encoder = causal_stack("encoder.enc.", {1, 1, 2, 3, 1}),
              .decoder = causal_stack("decoder.dec.", {1, 2, 3, 1, 1})};
  for (int64_t level = 0; level < levels; ++level)
    graph.levels.push_back({.codes_name = concat("quantizer.layers.", level, "._codebook.embed")});
  return graph;
}

}  // namespace kinetok
