#pragma once

#include <ostream>

#include "base/json.h"
#include "files/file.h"

/// The commands that are built on training. `flags` are config keys. Nothing here needs LibTorch's headers.
namespace kinetok {

/// Makes clips, round-trips one with the shipped model, and trains on the rest, all in `folder`.
/// Reports to `out` as it goes.
void run_demo(const fs::path& folder, const Json& flags, std::ostream& out);

/// Times one of the shapes `pose`, `mesh` and `wide` on random data.
Json run_bench(const std::string& shape, const Json& flags);
/// Times a preset's training step, and the making of its batches, on the clips that `flags` name.
Json run_preset_bench(const std::string& preset, const Json& flags);

}  // namespace kinetok
