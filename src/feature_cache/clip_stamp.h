#pragma once

#include <map>

#include "files/file.h"

namespace kinetok {

/// A hash of a file's size and times, which changes when the file does.
uint64_t file_stamp(const fs::path& path);

/// Gives each clip a number that changes when the clip may have, without reading it.
class ClipStamps {
 public:
  /// `path` is absolute, and `name` picks a clip from a file of several. It covers the files that are read with the
  /// clip too: the frames in a mesh's folder, a glTF file's buffers, and the list of a face's missing frames.
  uint64_t of(const fs::path& path, const std::string& name);

 private:
  uint64_t buffers_below(const fs::path& folder);

  std::map<fs::path, uint64_t> buffers_;
};

}  // namespace kinetok
