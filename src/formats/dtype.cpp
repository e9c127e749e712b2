#include "formats/dtype.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/fail.h"

namespace kinetok {
namespace {

float from_half(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  float magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31) {
    magnitude = fraction == 0 ? std::numeric_limits<float>::infinity() : std::numeric_limits<float>::quiet_NaN();
  }
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

float from_bfloat(uint16_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits) << 16); }

template <class Stored, class T, class Decode = std::identity>
void convert(bool big_endian, const char* bytes, std::span<T> out, Decode decode = {}) {
  for (T& value : out) {
    std::array<char, sizeof(Stored)> raw{};
    std::memcpy(raw.data(), bytes, raw.size());
    if (big_endian) std::ranges::reverse(raw);
    value = static_cast<T>(decode(std::bit_cast<Stored>(raw)));
    bytes += raw.size();
  }
}

template <class Signed, class T>
void convert_integers(DType type, const char* bytes, std::span<T> out) {
  if (type.kind == DType::Kind::kSigned) {
    convert<Signed>(type.big_endian, bytes, out);
  } else {
    convert<std::make_unsigned_t<Signed>>(type.big_endian, bytes, out);
  }
}

}  // namespace

template <class T>
void convert_values(DType type, std::string_view bytes, std::span<T> out) {
  if (bytes.size() / type.size < out.size()) fail("expected ", out.size(), " values, found ", bytes.size() / type.size);
  if (out.empty()) return;
  const char* data = &bytes.front();
  if (type == DType{DType::Kind::kFloat, sizeof(T)}) {
    std::memcpy(out.data(), data, out.size_bytes());
  } else if (type.is_integer()) {
    if (type.size == 1) convert_integers<int8_t>(type, data, out);
    if (type.size == 2) convert_integers<int16_t>(type, data, out);
    if (type.size == 4) convert_integers<int32_t>(type, data, out);
    if (type.size == 8) convert_integers<int64_t>(type, data, out);
  } else if (type.size == 2) {
    convert<uint16_t>(type.big_endian, data, out, type.kind == DType::Kind::kBFloat ? from_bfloat : from_half);
  } else if (type.size == 4) {
    convert<float>(type.big_endian, data, out);
  } else {
    convert<double>(type.big_endian, data, out);
  }
}

template void convert_values(DType, std::string_view, std::span<float>);
template void convert_values(DType, std::string_view, std::span<double>);

}  // namespace kinetok
