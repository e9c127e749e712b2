#pragma once

#include "graph/graph.h"
#include "support/support.h"

namespace kinetok::test {

/// A random model of 5 features with all that version 2 added: an activation before a convolution, look-ahead inside
/// residual blocks, repetition and overlap. Its stride is 8.
inline ModelFile overlapping_model() {
  Graph graph{.levels = {{.codes_name = "first.embed"}, {.codes_name = "second.embed"}}};
  TensorMap tensors{{"first.embed", random_array({19, 6}, 1)}, {"second.embed", random_array({19, 6}, 2, 0.3F)}};
  const auto add = [&](std::vector<Operation>& list, const Convolution& conv, int64_t inputs, int64_t outputs) {
    tensors[conv.name + ".weight"] = random_array({outputs, inputs, conv.taps}, tensors.size(), 0.3F);
    tensors[conv.name + ".bias"] = random_array({outputs}, tensors.size(), 0.3F);
    list.emplace_back(conv);
  };
  add(graph.encoder, {.name = "down", .pad_left = 1, .pad_right = 1, .taps = 10, .stride = 8}, 5, 6);
  add(graph.encoder, {.name = "a", .input_slope = 0, .pad_left = 2, .pad_right = 2, .taps = 3, .dilation = 2}, 6, 7);
  add(graph.encoder, {.name = "b", .input_slope = 0.5, .residual = 2}, 7, 6);
  graph.decoder.emplace_back(Repeat{2});
  add(graph.decoder, {.name = "c", .pad_left = 1, .pad_right = 1, .taps = 3, .negative_slope = 0.1, .residual = 1}, 6,
      6);
  add(graph.decoder, {.name = "up"}, 6, 6 * 5);
  graph.decoder.emplace_back(OverlapAdd{4, {0.25, 0.75}});
  ModelFile file = describe_graph(graph);
  file.tensors = tensors;
  file.description.update({{"task", "codec"}, {"arch", "made"}, {"features", 5}, {"representation", Json::object()}});
  return file;
}

}  // namespace kinetok::test
