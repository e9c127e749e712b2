#pragma once

#include "codec/open.h"

namespace kinetok {

/// Checks that the model runs, writes it in the format that `output`'s extension names, and returns its hash.
uint64_t export_model(const fs::path& source, const fs::path& output, const OpenOptions& options = {},
                      bool force = false);

/// The same into a folder that MoMask's or T2M-GPT's code loads. `format` is "momask" or "t2mgpt".
uint64_t export_folder(const fs::path& source, const fs::path& folder, const std::string& format,
                       const OpenOptions& options, bool force);

/// Throws if `output` is the source, is read-only, or holds a training checkpoint.
void check_export(const fs::path& source, const fs::path& output, const OpenOptions& options, bool force);

}  // namespace kinetok
