#pragma once

#include "files/file.h"
#include "graph/model_file.h"
#include "parsers/pth.h"

/// Imports and exports audio2photoreal's checkpoints: a `.pth` file with `args.json` beside it.
namespace kinetok {

/// Whether `path` ends in .pth, .pt, .tar or .ckpt.
bool is_pytorch_file(const fs::path& path);

/// Imports the checkpoint at `path`, which `pth` has parsed. Throws, naming the tensors at fault, unless the tensors
/// are exactly those of the network that `args.json` describes.
ModelFile open_audio2photoreal(Pth& pth, const fs::path& path);

/// Exports `file`. Returns contents by path: the checkpoint `path`, `args.json` and, if the model has statistics,
/// `data_stats.pth`. An existing `args.json` or `data_stats.pth` is kept, and is an error if it belongs to another
/// model. `run` is the model's run folder, or empty.
std::map<fs::path, std::string> audio2photoreal_files(const ModelFile& file, const fs::path& path, const fs::path& run);

}  // namespace kinetok
