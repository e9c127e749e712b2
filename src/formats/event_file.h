#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

/// The records of a TensorBoard event file, which is one after another. `time` is in seconds since 1970.
namespace kinetok {

/// What a file opens with. TensorBoard then forgets what the folder's earlier files hold from `first_step` on.
std::string opening_events(double time, int64_t first_step);

/// `scalars` are by tag.
std::string scalar_event(double time, int64_t step, const std::map<std::string, double>& scalars);

/// The checksum of Castagnoli.
uint32_t crc32c(std::string_view bytes);

}  // namespace kinetok
