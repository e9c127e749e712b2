#pragma once

#include "formats/pth.h"
#include "graph/model_file.h"

/// The tokenizers of MoMask, T2M-GPT and MotionGPT, which share one network.
namespace kinetok {

bool holds_momask(const Pth& pth);

/// Empty if the checkpoint at `path`, which `pth` has parsed, holds no such network. Settings and statistics are taken
/// from beside it. What had to be assumed is in the description's "assumed".
std::optional<ModelFile> open_momask(Pth& pth, const fs::path& path);

/// Why statistics that the user gave are probably not those of this model; else empty.
std::string doubt_about_statistics(const ModelFile& file);

/// The files of a `folder` that their code loads, by their paths. `format` is "momask" or "t2mgpt".
std::map<fs::path, std::string> momask_files(const ModelFile& file, const std::string& format, const fs::path& folder);

}  // namespace kinetok
