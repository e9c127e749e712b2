#pragma once

#include "codec/open.h"

namespace kinetok {

/// Checks that the model runs, writes it in the format that `output`'s extension names, and returns its hash.
uint64_t export_model(const fs::path& source, const fs::path& output, const OpenOptions& options = {},
                      bool force = false);

/// Throws if `output` is the source, is read-only, or holds a training checkpoint.
void check_export(const fs::path& source, const fs::path& output, const OpenOptions& options, bool force);

}  // namespace kinetok
