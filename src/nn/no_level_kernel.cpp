#include "nn/level_search.h"

namespace kinetok::nn {

LevelKernel cuda_level_kernel() { return nullptr; }

}  // namespace kinetok::nn
