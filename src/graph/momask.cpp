#include "graph/momask.h"

#include "graph/temporal_vertex.h"

namespace kinetok {
namespace {

Convolution three_taps(std::string name, double negative_slope = 1) {
  return {.name = std::move(name), .pad_left = 1, .pad_right = 1, .taps = 3, .negative_slope = negative_slope};
}

/// The widest dilation comes first.
void add_residual_blocks(const MomaskShape& shape, const std::string& prefix, std::vector<Operation>& operations) {
  int64_t dilation = 1;
  for (int64_t block = 1; block < shape.blocks; ++block) {
    dilation *= shape.dilation_growth_rate;
    if (dilation > kLongestReach)
      fail("dilation_growth_rate and the number of blocks give a dilation above ", kLongestReach);
  }
  for (int64_t block = 0; block < shape.blocks; ++block, dilation /= shape.dilation_growth_rate) {
    const std::string name = concat(prefix, ".model.", block, ".conv");
    operations.emplace_back(Convolution{.name = name + "1",
                                        .input_slope = 0,
                                        .pad_left = dilation,
                                        .pad_right = dilation,
                                        .taps = 3,
                                        .dilation = dilation,
                                        .negative_slope = 0});
    operations.emplace_back(Convolution{.name = name + "2", .residual = 2});
  }
}

}  // namespace

Graph momask_graph(const MomaskShape& shape, int64_t levels) {
  Graph graph{
      {three_taps("encoder.model.0", 0)}, temporal_vertex_graph(levels).levels, {three_taps("decoder.model.0", 0)}};
  const int64_t after = 2 + shape.down_t;
  for (int64_t stage = 2; stage < after; ++stage) {
    graph.encoder.emplace_back(Convolution{
        .name = concat("encoder.model.", stage, ".0"), .pad_left = 1, .pad_right = 1, .taps = 4, .stride = 2});
    add_residual_blocks(shape, concat("encoder.model.", stage, ".1"), graph.encoder);
    add_residual_blocks(shape, concat("decoder.model.", stage, ".0"), graph.decoder);
    graph.decoder.emplace_back(Repeat{2});
    graph.decoder.emplace_back(three_taps(concat("decoder.model.", stage, ".2")));
  }
  graph.encoder.emplace_back(three_taps(concat("encoder.model.", after)));
  graph.decoder.emplace_back(three_taps(concat("decoder.model.", after), 0));
  graph.decoder.emplace_back(three_taps(concat("decoder.model.", after + 2)));
  return graph;
}

}  // namespace kinetok
