#pragma once

#include "clip_io/clip_formats.h"

namespace kinetok {

Clip parse_bvh_clip(std::string_view text);
Clip read_bvh_clip(const fs::path& path, const ClipChoice& choice);
/// The clip has a skeleton.
std::string bvh_clip_text(const Clip& clip);
void write_bvh_clip(const fs::path& path, const Clip& clip, const FileWriter& write);

}  // namespace kinetok
