#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kinetok {

/// XXH3, 64 bits. Pass one hash as the next one's seed to cover several pieces. It detects accidents, not forgeries.
uint64_t hash_bytes(std::string_view bytes, uint64_t seed = 0);

/// Sixteen hexadecimal digits.
std::string hash_text(uint64_t hash);

}  // namespace kinetok
