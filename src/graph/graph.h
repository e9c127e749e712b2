#pragma once

#include "graph/level.h"
#include "graph/operation.h"

namespace kinetok {

/// What a tokenizer computes. Architectures and importers give its layout, which names its tensors; `read_graph` gives
/// that with the weights filled in.
struct Graph {
  std::vector<Operation> encoder;
  std::vector<Level> levels;
  std::vector<Operation> decoder;

  // Only `read_graph` sets these.
  ModelInfo info;
  int64_t latent_width = 0;
  std::vector<float> mean;  // empty without statistics
  std::vector<float> scale;
  /// For corrections: [2, directions, coordinates], what measures each direction and what it adds. It may be empty.
  Array<float> correction_basis;

  /// Frames for each step of tokens.
  int64_t stride() const;
};

/// Checks a model, which is not a checkpoint (see `exported`).
Graph read_graph(const ModelFile& file);

/// A model file with the layout of `graph`, to which the caller adds the tensors and the rest of the description.
ModelFile describe_graph(const Graph& graph);

}  // namespace kinetok
