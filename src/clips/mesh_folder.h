#pragma once

#include <string>

#include "clips/clip.h"

namespace kinetok {

/// The OBJ files of a folder (or else its PLY files) in natural order, or one such file, as [frames, vertices, 3].
Clip read_mesh_sequence(const fs::path& path);

/// Writes frame_0001.obj and so on. Throws if the folder holds other frames, which would be mixed with them.
void write_mesh_sequence(const fs::path& folder, const std::string& extension, const Clip& clip);

/// Throws, naming the first difference, unless the two have the same faces.
void check_same_faces(const Topology& expected, const Topology& found);

}  // namespace kinetok
