#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kinetok {

/// Reads the vertices of a PLY file one at a time, with all their properties, and nothing after them. `begin` gets
/// the properties' names in lower case and a number of rows that the file's size allows.
void scan_ply_vertices(std::string_view bytes,
                       const std::function<void(const std::vector<std::string>&, int64_t)>& begin,
                       const std::function<void(std::span<const double>)>& visit);

}  // namespace kinetok
