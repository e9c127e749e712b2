#include "clip_io/clip_formats.h"

#include <algorithm>

#include "base/fail.h"
#include "clip_io/array_file.h"
#include "clip_io/bvh_file.h"
#include "clip_io/csv_file.h"
#include "clip_io/fbx_file.h"
#include "clip_io/glb_writer.h"
#include "clip_io/gltf_file.h"
#include "clip_io/mesh_folder.h"
#include "clip_io/scene_cache.h"
#include "clip_io/smpl_file.h"
#include "clip_io/vrm_file.h"

namespace kinetok {

std::vector<ClipFormat>& clip_formats() {
  constexpr auto read_gltf_clip = read_scene_clip<read_gltf_scene>;
  constexpr auto gltf_clip_names = scene_clip_names<read_gltf_scene>;
  static std::vector<ClipFormat> formats{
      {".bvh", ClipFamily::kSkeletal, read_bvh_clip, write_bvh_clip},
      {".glb", ClipFamily::kSkeletal, read_gltf_clip, write_glb_clip, gltf_clip_names},
      {".gltf", ClipFamily::kSkeletal, read_gltf_clip, nullptr, gltf_clip_names},
      {".vrm", ClipFamily::kSkeletal, read_gltf_clip, refuse_bare_vrm, gltf_clip_names},
      {".vrma", ClipFamily::kSkeletal, read_gltf_clip, write_vrma_clip, gltf_clip_names},
      {".fbx", ClipFamily::kSkeletal, read_scene_clip<read_fbx_scene>, nullptr, scene_clip_names<read_fbx_scene>},
      {".csv", ClipFamily::kTable, read_csv_clip, write_csv_clip},
      {".tsv", ClipFamily::kTable, read_csv_clip, write_csv_clip},
      {".npy", ClipFamily::kArray, read_npy_clip, write_npy_clip},
      {".npz", ClipFamily::kArray, read_npz_clip, write_npz_clip},
      {".obj", ClipFamily::kMesh, read_mesh_sequence, write_mesh_sequence},
      {".ply", ClipFamily::kMesh, read_mesh_sequence, write_mesh_sequence},
      {".pt", ClipFamily::kPickledPoses, read_pickled_poses, nullptr, nullptr, holds_pickled_poses},
      {".pkl", ClipFamily::kPickledPoses, read_pickled_poses, nullptr, nullptr, holds_pickled_poses},
  };
  return formats;
}

const ClipFormat* find_format(std::string_view extension) {
  const auto found = std::ranges::find(clip_formats(), extension, &ClipFormat::extension);
  return found == clip_formats().end() ? nullptr : &*found;
}

std::vector<std::string> clip_extensions(std::optional<ClipFamily> family) {
  std::vector<std::string> extensions;
  for (const ClipFormat& format : clip_formats()) {
    if (!family || format.family == family) extensions.push_back(format.extension);
  }
  return extensions;
}

std::vector<std::string> written_extensions() {
  std::vector<std::string> extensions = clip_extensions();
  std::erase_if(extensions, [](const std::string& extension) { return find_format(extension)->write == nullptr; });
  return extensions;
}

std::vector<std::string> pose_extensions() {
  std::vector<std::string> extensions = clip_extensions(ClipFamily::kPickledPoses);
  extensions.insert(extensions.begin(), ".npz");
  return extensions;
}

bool is_mesh_extension(std::string_view extension) {
  const ClipFormat* format = find_format(extension);
  return format != nullptr && format->family == ClipFamily::kMesh;
}

Clip read_clip(const fs::path& path, const ClipChoice& choice) {
  if (std::error_code ignored; fs::is_directory(path, ignored)) return read_mesh_sequence(path, choice);
  const ClipFormat* format = find_format(extension_of(path));
  if (format == nullptr) {
    const MappedFile readable(path);  // a missing file is reported as that
    fail("expected a clip (", join(clip_extensions(), ", "), "), found ", quote(extension_of(path)));
  }
  if (format->clip_names == nullptr && !choice.name.empty())
    fail("it holds one clip, and no animation ", quote(choice.name));
  if (format->clip_names == nullptr || !choice.name.empty() || choice.rest_pose) return format->read(path, choice);
  const std::vector<std::string> names = format->clip_names(path);
  if (names.empty()) fail("it has no animation of joints, objects or morph targets");
  if (names.size() != 1)
    fail("expected one clip, found ", names.size(), ": ", quote(join(names, ", ")), "; --animation picks one");
  return format->read(path, {choice.key, choice.usual_key, names.front()});
}

Clip parse_rest_pose(std::string_view bytes, std::string_view extension) {
  const std::string kind = lower(extension);
  if (kind == ".bvh") return parse_bvh_clip(bytes);
  if (kind == ".fbx") return SceneClips(fbx_scene(bytes)).clip({.rest_pose = true});
  if (kind != ".glb" && kind != ".gltf" && kind != ".vrm" && kind != ".vrma")
    fail_usage("expected the extension .bvh, .glb, .gltf, .vrm, .vrma or .fbx, found ", quote(extension));
  Gltf gltf(bytes, {});
  return SceneClips(gltf_scene(gltf)).clip({.rest_pose = true});
}

void write_clip(const fs::path& path, const Clip& clip, const FileWriter& write) {
  const ClipFormat* format = find_format(extension_of(path));
  if (format == nullptr || format->write == nullptr)
    fail_usage(path, ": expected a name that ends in ", join(written_extensions(), " or "));
  format->write(path, clip, write);
}

fs::path written_path(const fs::path& path) {
  return is_mesh_extension(extension_of(path)) ? fs::path(path).replace_extension() : path;
}

}  // namespace kinetok
