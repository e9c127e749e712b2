#pragma once

#include "base/file.h"
#include "base/json.h"

/// The commands that are built on training. `flags` are config keys. Nothing here needs LibTorch's headers.
namespace kinetok {

/// Makes clips, trains on them and round-trips an unseen one, all in `folder`. Returns the report.
std::string run_demo(const fs::path& folder, const Json& flags);

/// Times one of the shapes `pose`, `mesh` and `wide` on random data.
Json run_bench(const std::string& shape, const Json& flags);
/// Times a preset's training step, and the making of its batches, on the clips that `flags` name.
Json run_preset_bench(const std::string& preset, const Json& flags);

}  // namespace kinetok
