#include "tensors/dtype.h"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "base/fail.h"

namespace kinetok {
namespace {

/// Unlike Eigen's, this has no branch, so that loops of it are vectorised.
float from_half(uint16_t bits) {
  constexpr uint32_t kRebias = 112 << 23;
  const uint32_t magnitude = bits & 0x7fffU;
  const uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 2 * kRebias : kRebias);
  const auto subnormal = std::bit_cast<uint32_t>(static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24F);
  const uint32_t is_subnormal = 0U - static_cast<uint32_t>(magnitude < 0x400);
  return std::bit_cast<float>((subnormal & is_subnormal) | (normal & ~is_subnormal) | (bits & 0x8000U) << 16);
}

float from_bfloat(uint16_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits) << 16); }

/// x87's 80-bit float, padded to 16 bytes.
struct Extended {
  uint64_t significand;
  uint64_t sign_and_exponent;
};

double from_extended(Extended value) {
  const auto exponent = static_cast<int>(value.sign_and_exponent & 0x7fff);
  const double magnitude = std::ldexp(static_cast<double>(value.significand), exponent - 16383 - 63);
  return (value.sign_and_exponent & 0x8000) != 0 ? -magnitude : magnitude;
}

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

void round_to_half(std::span<float> values) {
  for (float& value : values) {
    if (const auto rounded = static_cast<float>(Eigen::half(value)); std::isfinite(rounded)) value = rounded;
  }
}

std::optional<std::vector<uint16_t>> exact_halves(std::span<const float> values) {
  std::vector<uint16_t> halves;
  halves.reserve(values.size());
  for (const float value : values) {
    halves.push_back(std::bit_cast<uint16_t>(Eigen::half(value)));
    if (from_half(halves.back()) != value) return std::nullopt;
  }
  return halves;
}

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
  } else if (type == DType{DType::Kind::kFloat, 2}) {
    convert<uint16_t>(/*big_endian=*/false, data, out, [](uint16_t bits) { return from_half(bits); });
  } else if (type.size == 2) {
    convert<uint16_t>(type.big_endian, data, out, type.kind == DType::Kind::kBFloat ? from_bfloat : from_half);
  } else if (type.size == 4) {
    convert<float>(type.big_endian, data, out);
  } else if (type.size == 8) {
    convert<double>(type.big_endian, data, out);
  } else {
    convert<Extended>(type.big_endian, data, out, from_extended);
  }
}

template <class T>
Array<T> gather_values(DType type, std::string_view bytes, const Shape& shape, const Shape& strides, int64_t offset) {
  if (element_count(shape) == 0) return Array<T>(shape);
  const int64_t held = std::ssize(bytes) / type.size;
  bool inside = strides.size() == shape.size() && offset >= 0 && offset < held;
  bool contiguous = true;
  int64_t last = offset;
  for (size_t axis = shape.size(); inside && axis-- > 0;) {
    if (shape[axis] == 1) continue;
    contiguous = contiguous && strides[axis] == last - offset + 1;
    inside = strides[axis] >= 0 && strides[axis] <= (held - 1 - last) / (shape[axis] - 1);
    if (inside) last += strides[axis] * (shape[axis] - 1);
  }
  if (!inside) {
    fail("shape ", shape_text(shape), " with strides ", shape_text(strides), " from value ", offset,
         " does not fit in the ", held, " values that are stored");
  }
  Array<T> result(shape);
  if (contiguous) {
    convert_values(type, bytes.substr(offset * type.size), result.values());
    return result;
  }
  Shape index(shape.size());
  for (T& value : result.values()) {
    convert_values(type, bytes.substr(offset * type.size), std::span(&value, 1));
    for (size_t axis = shape.size(); axis-- > 0;) {
      if (++index[axis] < shape[axis]) {
        offset += strides[axis];
        break;
      }
      offset -= strides[axis] * (shape[axis] - 1);
      index[axis] = 0;
    }
  }
  return result;
}

template Array<float> gather_values(DType, std::string_view, const Shape&, const Shape&, int64_t);
template Array<double> gather_values(DType, std::string_view, const Shape&, const Shape&, int64_t);
template void convert_values(DType, std::string_view, std::span<float>);
template void convert_values(DType, std::string_view, std::span<double>);

}  // namespace kinetok
