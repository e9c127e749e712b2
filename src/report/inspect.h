#pragma once

#include "base/file.h"
#include "base/json.h"

namespace kinetok {

/// Describes a model, a checkpoint, a run folder, a `.ktk` file, a clip or a folder of clips.
Json inspect(const fs::path& path);

}  // namespace kinetok
