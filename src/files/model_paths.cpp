#include "files/model_paths.h"

#include <algorithm>

#include "base/fail.h"

namespace kinetok {

fs::path shipped_file(const fs::path& name) {
  // Python's module lies deepest, in lib/python3.N/site-packages/kinetok.
  constexpr int kMostFoldersUp = 4;
  const fs::path code = system::own_code_file();
  fs::path prefix = code.parent_path();
  for (int up = 0; up < kMostFoldersUp; ++up) {
    prefix = prefix.parent_path();
    fs::path path = prefix / "share/kinetok" / name;
    if (std::error_code ignored; fs::exists(path, ignored)) return path;
  }
  fail("this installation of kinetok lacks share/kinetok/", name, ", which belongs in a folder above ", code);
}

fs::path shipped_model(std::string_view name) { return shipped_file(concat(name, ".safetensors")); }

fs::path model_by_name(const fs::path& source) {
  std::error_code ignored;
  const bool is_name = std::ranges::count(kShippedModels, source.string()) > 0 && !fs::exists(source, ignored);
  return is_name ? shipped_model(source.string()) : source;
}

fs::path model_path(const fs::path& source) {
  if (source.empty()) fail_usage("expected a model, found an empty name");
  std::error_code ignored;
  if (!fs::is_directory(source, ignored)) return model_by_name(source);
  for (const char* name : {kBestCheckpoint, kLastCheckpoint, kSavedModel}) {
    if (fs::exists(source / name, ignored)) return source / name;
  }
  fail(source, ": expected a run folder with ", kBestCheckpoint, " or ", kLastCheckpoint, ", found neither, and no ",
       kSavedModel);
}

}  // namespace kinetok
