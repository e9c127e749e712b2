#pragma once

#include "clip_io/clip.h"
#include "files/file.h"

namespace kinetok {

/// Which part of a file is the clip.
struct ClipChoice {
  std::string key;         // the array to read from a .npz file, which must have it
  std::string usual_key;   // the array to read if `key` is empty and the file has this one
  std::string name;        // one of `ClipFormat::clip_names`; empty if the file holds one clip
  bool rest_pose = false;  // read only the rest pose, if the format keeps one apart from its clips
};

/// A mesh file holds one frame, and a folder of them a clip.
enum class ClipFamily : uint8_t { kArray, kMesh, kSkeletal, kPickledPoses, kTable };

struct ClipFormat {
  std::string extension;  // in lower case, with its dot
  ClipFamily family;
  /// Its errors do not name the file; the caller adds that with `in_file`.
  Clip (*read)(const fs::path& path, const ClipChoice& choice);
  void (*write)(const fs::path& path, const Clip& clip, const FileWriter& write);  // null if the format is only read
  /// The names of a file's clips: distinct, and each fit to name a file. Null if a file always holds one clip.
  std::vector<std::string> (*clip_names)(const fs::path& path) = nullptr;
  /// Whether a file found in a folder is a clip. Null if every file with this extension is.
  bool (*is_clip)(const fs::path& path) = nullptr;
};

/// Every format. A program that adds its own does so before it reads or writes clips.
std::vector<ClipFormat>& clip_formats();
/// Null if no format has the extension.
const ClipFormat* find_format(std::string_view extension);

/// The extensions of one family, or of all.
std::vector<std::string> clip_extensions(std::optional<ClipFamily> family = {});
/// The extensions of the formats that can be written.
std::vector<std::string> written_extensions();
/// The extensions of the formats that can hold SMPL poses.
std::vector<std::string> pose_extensions();
bool is_mesh_extension(std::string_view extension);

/// The extension chooses the format, and a folder is a mesh sequence.
Clip read_clip(const fs::path& path, const ClipChoice& choice = {});
/// The rig in the contents of a BVH, GLB, VRM or FBX file, as `read_clip` gives it with `rest_pose`.
Clip parse_rest_pose(std::string_view bytes, std::string_view extension);
void write_clip(const fs::path& path, const Clip& clip, const FileWriter& write = write_file);
/// The path that `write_clip` creates: `path` itself, but for `walk.obj` or `walk.ply` the folder of frames `walk`.
fs::path written_path(const fs::path& path);

}  // namespace kinetok
