#pragma once

#include "files/file.h"
#include "graph/model_file.h"
#include "parsers/pth.h"

/// The parts of a model that other projects' checkpoints lack: the description and the statistics.
namespace kinetok {

/// Adds the description and statistics of `file` to `contents`, so that the export reopens as the original model.
void add_own_entries(const ModelFile& file, PthContents& contents);
/// Copies the entries that `add_own_entries` wrote from `pth` to `file`. Returns false if `pth` has none.
bool take_own_entries(Pth& pth, ModelFile& file);

/// Sets the mean and scale of `file` from `source`, a path that `read_statistics` accepts.
void apply_statistics(const fs::path& source, ModelFile& file);

}  // namespace kinetok
