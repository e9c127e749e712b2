#include "bitstream/bits.h"

#include <algorithm>
#include <bit>

#include "base/fail.h"

namespace kinetok {

void BitWriter::put(uint64_t value, int bits) {
  while (bits > 0) {
    if (free_bits_ == 0) {
      bytes_ += '\0';
      free_bits_ = 8;
    }
    const int taken = std::min(bits, free_bits_);
    bits -= taken;
    free_bits_ -= taken;
    bytes_.back() = static_cast<char>(bytes_.back() | (value >> bits & ((1U << taken) - 1)) << free_bits_);
  }
}

void BitWriter::put_golomb(uint64_t value, int order) {
  const uint64_t shifted = value + (uint64_t{1} << order);
  const auto length = static_cast<int>(std::bit_width(shifted));
  put(0, length - 1 - order);
  put(shifted, length);
}

uint64_t BitReader::get(int bits) {
  if (position_ + bits > 8 * bytes_.size()) fail("a section ends in the middle of a value");
  uint64_t value = 0;
  for (; bits > 0; --bits, ++position_) value = value << 1 | (bytes_[position_ / 8] >> (7 - position_ % 8) & 1);
  return value;
}

uint64_t BitReader::get_golomb(int order) {
  int length = order;
  while (get(1) == 0) {
    if (++length > 56) fail("a coded value is longer than 56 bits");
  }
  return (uint64_t{1} << length | get(length)) - (uint64_t{1} << order);
}

}  // namespace kinetok
