#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "formats/bvh.h"
#include "formats/mesh.h"
#include "motion/framing.h"

namespace kinetok {

/// One of the user's clips, as its file has it.
struct Clip {
  Array<float> values;    // [frames, ...] or a batch of such, all finite; a skeleton's channels in file order
  double frame_time = 0;  // seconds; 0 if the file does not say
  Skeleton skeleton;      // of a BVH clip
  std::vector<std::string> warnings;
  std::optional<Topology> topology;  // of a mesh sequence
  bool axis_angle = false;           // a frame is a rotation vector for each joint, then the root's translation
  Container container;
};

/// Which array of a `.npz` file is the clip.
struct ArrayChoice {
  std::string key;    // must be there
  std::string usual;  // taken if it is there and `key` is empty
};

/// The extensions that `read_clip` and `write_clip` know.
const std::vector<std::string>& clip_extensions();
inline bool is_mesh_extension(std::string_view extension) { return extension == ".obj" || extension == ".ply"; }

/// A folder is a mesh sequence. Errors leave the file's name to the caller (see `in_file`).
Clip read_clip(const fs::path& path, const ArrayChoice& choice = {});

/// The extension chooses the format.
void write_clip(const fs::path& path, const Clip& clip);
/// What `write_clip` makes: `path`, but for `walk.obj` or `walk.ply` the folder `walk`, with a file for each frame.
fs::path written_path(const fs::path& path);

}  // namespace kinetok
