#pragma once

#include <cuda_runtime_api.h>

#include "kernels/level_search.h"

namespace kinetok::kernels {

/// Queues the search, and its statistics if it has `counts`. Every pointer is to the device's memory. `half_lengths` is
/// room for a value for each code, and `most_codes` is what the largest level has.
cudaError_t launch_level_search(const LevelSearch& search, float* half_lengths, int64_t most_codes,
                                cudaStream_t stream);

}  // namespace kinetok::kernels
