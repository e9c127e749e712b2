#pragma once

#include <string>
#include <vector>

#include "base/file.h"

namespace kinetok {

struct FoundFile {
  fs::path path;
  fs::path relative;  // to the folder that was named; just the file's name if it was named itself
  std::string split;  // "train", "val" or "test" if it lies in a folder of that name, else empty
};

/// Each input is a file, or a folder that is searched recursively for `extensions`, leaving out hidden entries.
/// A folder's files come in natural order. Throws if an input is missing, or is a folder that holds none.
std::vector<FoundFile> find_files(const std::vector<fs::path>& inputs, const std::vector<std::string>& extensions);

}  // namespace kinetok
