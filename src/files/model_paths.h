#pragma once

#include <array>

#include "files/file.h"

/// Where models lie: in run folders, and among the files that come with kinetok.
namespace kinetok {

/// The first is the default model.
inline constexpr std::array<std::string_view, 2> kShippedModels{"humanoid", "humanoid_hands"};

/// The files of a run folder.
constexpr const char* kBestCheckpoint = "net_best.safetensors";
constexpr const char* kLastCheckpoint = "net_last.safetensors";
/// The model in a folder that was saved for sharing.
constexpr const char* kSavedModel = "model.safetensors";

/// Every way of installing puts such files in `share/kinetok`, in a folder above the code. Throws if it is missing.
fs::path shipped_file(const fs::path& name);
fs::path shipped_model(std::string_view name = kShippedModels.front());

/// The file of the shipped model that `source` names, unless such a path exists. Otherwise `source` itself.
fs::path model_by_name(const fs::path& source);

/// `source` itself if it is a file. For a folder, its best checkpoint, or else its last, or else its saved model. For
/// the name of a shipped model, its file.
fs::path model_path(const fs::path& source);

}  // namespace kinetok
