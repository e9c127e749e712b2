#include "base/bytes.h"

#include "base/fail.h"

namespace kinetok {

void ByteWriter::put_varint(uint64_t value) {
  for (; value >= 0x80; value >>= 7) put(static_cast<uint8_t>(value | 0x80));
  put(static_cast<uint8_t>(value));
}

std::string_view ByteReader::get_bytes(uint64_t count) {
  if (count > remaining()) {
    fail("the file is cut short: at byte ", position_, ", expected ", count, " more bytes, found ", remaining());
  }
  position_ += count;
  return bytes_.substr(position_ - count, count);
}

uint64_t ByteReader::get_varint() {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = get<uint8_t>();
    value |= static_cast<uint64_t>(byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
  fail("at byte ", position_, ": a number is longer than 64 bits");
}

int64_t ByteReader::get_count(std::string_view what, int64_t least, int64_t most) {
  const uint64_t value = get_varint();
  if (std::cmp_less(value, least) || std::cmp_greater(value, most)) {
    fail(what, " is ", value, "; expected ", least, " to ", most);
  }
  return static_cast<int64_t>(value);
}

}  // namespace kinetok
