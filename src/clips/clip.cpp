#include "clips/clip.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "formats/npy.h"

namespace kinetok {
namespace {

Clip read_array(std::string_view bytes) {
  Clip clip{parse_npy(bytes).to_array<float>()};
  const Array<float>& array = clip.values;
  if (array.shape().size() < 2 || array.size() == 0) {
    fail("expected [frames, channels] or [frames, points, 3] with at least one frame, found shape ",
         shape_text(array.shape()));
  }
  const auto bad = std::ranges::find_if(array.values(), [](float value) { return !std::isfinite(value); });
  if (const int64_t index = bad - array.values().begin(); index < array.size()) {
    fail("frame ", index / array.row_size(), ", channel ", index % array.row_size(),
         ": expected a finite number, found ", *bad);
  }
  return clip;
}

}  // namespace

const std::vector<std::string>& clip_extensions() {
  static const std::vector<std::string> extensions{".bvh", ".npy"};
  return extensions;
}

Clip read_clip(const fs::path& path) {
  const MappedFile file(path);
  const std::string extension = extension_of(path);
  if (extension == ".npy") return read_array(file.bytes());
  if (extension != ".bvh") fail("expected a clip (", join(clip_extensions(), ", "), "), found ", quote(extension));
  std::vector<std::string> warnings;
  Bvh bvh = parse_bvh(file.bytes(), warnings);
  return {std::move(bvh.frames), bvh.frame_time, std::move(bvh.skeleton), std::move(warnings)};
}

void write_clip(const fs::path& path, const Clip& clip) {
  if (extension_of(path) == ".npy") {
    write_file(path, npy_bytes(clip.values));
  } else if (clip.skeleton.empty()) {
    fail(path, ": only a model trained on BVH clips can write BVH; write .npy instead");
  } else {
    write_file(path, bvh_text(clip.skeleton, clip.frame_time, clip.values));
  }
}

}  // namespace kinetok
