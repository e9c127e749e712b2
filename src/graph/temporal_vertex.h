#pragma once

#include "base/json.h"

namespace kinetok {

/// The `encoder`, `quantizer` and `decoder` entries of a model description for audio2photoreal's architecture. They
/// are here and not in `nn` because its checkpoints must open without LibTorch.
Json temporal_vertex_operations(int64_t levels);

}  // namespace kinetok
