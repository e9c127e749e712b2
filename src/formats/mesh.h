#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kinetok/base/array.h"

namespace kinetok {

/// What the frames of a mesh sequence share. Indices count from 0.
struct Topology {
  std::vector<int32_t> face_sizes;  // corners of each face
  std::vector<int32_t> corners;     // the vertex at each corner, face after face
  std::vector<int32_t> corner_uvs;  // the texture coordinate at each corner, or -1; empty if no corner has one
  std::vector<float> uvs;           // [coordinates, 2]

  /// Throws unless the lists agree and every index is in range.
  void check(int64_t vertices) const;
  bool operator==(const Topology&) const = default;
};

struct Mesh {
  Array<float> vertices;  // [vertices, 3], all finite
  Topology topology;
};

/// Normals, colours, groups and materials are passed over. Errors give the line or the element.
Mesh parse_obj(std::string_view text);
/// ASCII, or binary in either byte order.
Mesh parse_ply(std::string_view bytes);

/// `vertices` is [vertices, 3].
std::string obj_text(std::span<const float> vertices, const Topology& topology);
/// Binary, little-endian.
std::string ply_bytes(std::span<const float> vertices, const Topology& topology);

}  // namespace kinetok
