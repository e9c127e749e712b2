#pragma once

#include "files/file.h"
#include "graph/model_file.h"
#include "kinetok/codec/codec.h"

namespace kinetok {

/// The checkpoint to use of a run folder, ours or another project's. Empty if `folder` is no such folder.
fs::path find_model(const fs::path& folder);
/// The file that `open_model_file` reads.
fs::path source_file(const fs::path& source);

/// Whatever `source` is, as a model with one set of weights.
ModelFile open_model_file(const fs::path& source, const OpenOptions& options = {});

}  // namespace kinetok
