#pragma once

#include <bit>
#include <cstdint>
#include <span>

namespace kinetok {

inline bool all_finite(std::span<const float> values) {
  // A loop without an exit vectorises. Only infinities and NaNs have every exponent bit set.
  uint32_t carry = 0;
  for (const float value : values) carry |= (std::bit_cast<uint32_t>(value) & 0x7f800000U) + 0x00800000U;
  return carry >> 31 == 0;
}

}  // namespace kinetok
