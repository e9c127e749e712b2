#pragma once

#include "formats/pth.h"
#include "graph/model_file.h"

/// What other projects' checkpoints lack of a model.
namespace kinetok {

/// Our exports have entries beside the weights, so that they open as the model that they were made from.
void add_own_entries(const ModelFile& file, PthContents& contents);
/// Returns whether `pth` has them.
bool take_own_entries(Pth& pth, ModelFile& file);

/// `source` is as for `read_statistics`.
void apply_statistics(const fs::path& source, ModelFile& file);

}  // namespace kinetok
