#pragma once

#include <string>
#include <vector>

#include "base/file.h"
#include "formats/bvh.h"

namespace kinetok {

/// One of the user's clips, as its file has it.
struct Clip {
  Array<float> values;    // [frames, ...], all finite; a skeleton's channels in file order
  double frame_time = 0;  // seconds; 0 if the file does not say
  Skeleton skeleton;      // empty for a plain array
  std::vector<std::string> warnings;
};

/// The extensions that `read_clip` knows.
const std::vector<std::string>& clip_extensions();

/// Errors leave the file's name to the caller (see `in_file`).
Clip read_clip(const fs::path& path);

/// The extension chooses the format.
void write_clip(const fs::path& path, const Clip& clip);

}  // namespace kinetok
