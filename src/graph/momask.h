#pragma once

#include "graph/graph.h"

namespace kinetok {

/// The network that MoMask, T2M-GPT and MotionGPT share, in their words.
struct MomaskShape {
  int64_t down_t = 2;  // halvings of the frame rate
  int64_t blocks = 3;  // residual blocks at each rate, which they call depth
  int64_t dilation_growth_rate = 3;
};

/// Its layout, with the names that its tensors have there, and plain codebooks. Throws if a dilation is too large.
Graph momask_graph(const MomaskShape& shape, int64_t levels);

}  // namespace kinetok
