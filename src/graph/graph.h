#pragma once

#include "graph/jumps.h"
#include "graph/level.h"
#include "graph/operation.h"
#include "graph/path.h"

namespace kinetok {

/// What a tokenizer computes: encoder, quantizer levels and decoder. Architectures and importers build a graph with
/// tensor names but no weights (a "layout"); `read_graph` also fills in the weights.
struct Graph {
  std::vector<Operation> encoder;
  std::vector<Level> levels;  // the body levels, which quantize the latent
  std::vector<Operation> decoder;
  std::optional<PathCodebooks> path;
  std::optional<JumpCodes> jumps;

  // Only `read_graph` sets the members below.
  ModelInfo info;
  int64_t latent_width = 0;
  /// A streaming decoder gives its first `opening_frames` frames once it has `opening_steps` steps, and from then on
  /// `stride` frames for each step.
  int64_t opening_steps = 1;
  int64_t opening_frames = 1;
  std::vector<float> mean;  // [features]; empty if the model has no statistics
  std::vector<float> scale;
  /// For corrections: [2, directions, coordinates], the analysis vectors and then the synthesis vectors. May be empty.
  Array<float> correction_basis;

  int64_t stride() const;  // frames per step of tokens
  /// The mean feature frame, or zeros if the model has no statistics.
  std::vector<float> usual_frame() const;
  /// Of fixed-length tokens, in the first `columns` columns.
  double bits_per_step(int64_t columns) const;
  /// How many of the first `columns` token columns are body levels. The others are the path's.
  int64_t body_levels_in(int64_t columns) const { return columns - (path ? path->levels_in(columns) : 0); }
  bool is_path_column(int64_t column) const { return path && std::ranges::binary_search(path->columns, column); }
};

/// Reads and validates a model's graph. Pass a checkpoint through `exported` first.
Graph read_graph(const ModelFile& file);

/// A model file with the layout of `graph` and its path, to which the caller adds the network's tensors and the rest of
/// the description.
ModelFile describe_graph(const Graph& graph);

}  // namespace kinetok
