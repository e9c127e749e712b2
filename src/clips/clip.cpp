#include "clips/clip.h"

#include "base/fail.h"
#include "clips/array_file.h"
#include "clips/mesh_folder.h"
#include "formats/npy.h"

namespace kinetok {

const std::vector<std::string>& clip_extensions() {
  static const std::vector<std::string> extensions{".bvh", ".npy", ".npz", ".obj", ".ply"};
  return extensions;
}

Clip read_clip(const fs::path& path, const ArrayChoice& choice) {
  const std::string extension = extension_of(path);
  std::error_code ignored;
  if (fs::is_directory(path, ignored) || is_mesh_extension(extension)) return read_mesh_sequence(path);
  const MappedFile file(path);
  if (extension == ".npy") return read_npy_clip(file.bytes());
  if (extension == ".npz") return read_npz_clip(file.bytes(), choice);
  if (extension != ".bvh") fail("expected a clip (", join(clip_extensions(), ", "), "), found ", quote(extension));
  std::vector<std::string> warnings;
  Bvh bvh = parse_bvh(file.bytes(), warnings);
  return {std::move(bvh.frames), bvh.frame_time, std::move(bvh.skeleton), std::move(warnings)};
}

void write_clip(const fs::path& path, const Clip& clip) {
  const std::string extension = extension_of(path);
  if (extension == ".npy") {
    write_file(path, npy_bytes(clip.values));
  } else if (extension == ".npz") {
    write_file(path, npz_clip_bytes(clip));
  } else if (is_mesh_extension(extension)) {
    write_mesh_sequence(written_path(path), extension, clip);
  } else if (extension != ".bvh") {
    fail_usage(path, ": expected a name that ends in ", join(clip_extensions(), " or "));
  } else if (clip.skeleton.empty()) {
    fail(path, ": only a model trained on BVH clips can write BVH; write .npy instead");
  } else {
    write_file(path, bvh_text(clip.skeleton, clip.frame_time, clip.values));
  }
}

fs::path written_path(const fs::path& path) {
  return is_mesh_extension(extension_of(path)) ? fs::path(path).replace_extension() : path;
}

}  // namespace kinetok
