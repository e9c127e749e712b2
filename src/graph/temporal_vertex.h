#pragma once

#include "graph/graph.h"

namespace kinetok {

/// The layout of audio2photoreal's architecture. It is here and not in `nn` because its checkpoints must open without
/// LibTorch.
Graph temporal_vertex_graph(int64_t levels);

}  // namespace kinetok
