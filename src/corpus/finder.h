#pragma once

#include <string>
#include <vector>

#include "base/logger.h"
#include "files/file.h"

namespace kinetok {

struct FoundFile {
  fs::path path;
  fs::path relative;  // to the folder that was named; just the file's name if it was named itself
  std::string split;  // "train", "val" or "test" if a folder's name, a list or a data set's rule says so; else empty
  std::string clip;   // its name in a file that holds several; else empty
};

/// Each input is a file, or a folder that is searched recursively for `extensions`, leaving out hidden entries
/// and `ignored_folders` below it. A folder's files come in natural order. Throws if an input is missing, or is a
/// folder that holds none.
///
/// A file of several clips is found as a folder of them would be: `takes.ext` as `takes/walk.ext` and so on.
/// A folder of mesh frames is found as one clip, whose `relative` has the frames' extension added. Of a published
/// data set's folder only the clips are found; `data_format` says which of audio2photoreal's those are.
std::vector<FoundFile> find_files(const std::vector<fs::path>& inputs, const std::vector<std::string>& extensions,
                                  const std::string& data_format = "", const Logger& logger = {},
                                  const std::vector<fs::path>& ignored_folders = {});

/// Keeps the clips of that name, of files that name theirs. Throws if there are none.
void keep_animation(const std::string& name, std::vector<FoundFile>& files);

/// The files under `folder` that `found` does not cover: a line for each extension, with their number and one name.
std::vector<std::string> files_passed_over(const fs::path& folder, const std::vector<FoundFile>& found);

}  // namespace kinetok
