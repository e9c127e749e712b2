#pragma once

#include "files/file.h"
#include "graph/model_file.h"
#include "parsers/pth.h"

/// Imports and exports the tokenizers of MoMask, T2M-GPT and MotionGPT, which share one architecture.
namespace kinetok {

bool holds_momask(const Pth& pth);

/// Imports the checkpoint at `path`, which `pth` has parsed; empty for another architecture. Settings and statistics
/// come from nearby files. The description's "assumed" names the settings that had to be guessed.
std::optional<ModelFile> open_momask(Pth& pth, const fs::path& path);

/// A warning if the statistics of the imported MoMask model `file` are missing or look wrong. Otherwise empty.
std::string statistics_warning_for(const ModelFile& file);

/// Exports `file` as the files in `folder` that `format` ("momask" or "t2mgpt") loads. Returns contents by path.
std::map<fs::path, std::string> momask_files(const ModelFile& file, const std::string& format, const fs::path& folder);

}  // namespace kinetok
