#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "kinetok/base/array.h"

namespace kinetok {

/// How a file stores one number.
struct DType {
  enum class Kind : uint8_t { kFloat, kBFloat, kSigned, kUnsigned };

  Kind kind = Kind::kFloat;
  int size = 4;  // bytes: 1, 2, 4 or 8, or 16 for x86's long double
  bool big_endian = false;

  bool is_integer() const { return kind == Kind::kSigned || kind == Kind::kUnsigned; }
  bool operator==(const DType&) const = default;
};

/// Rounds each value to the nearest float16, unless it is too large for one.
void round_to_half(std::span<float> values);
/// The bits of `values` as float16. Empty if that would change any of them.
std::optional<std::vector<uint16_t>> exact_halves(std::span<const float> values);

/// Fills `out` from `bytes`, which must hold at least `out.size()` numbers of `type`. `T` is float or double.
template <class T>
void convert_values(DType type, std::string_view bytes, std::span<T> out);

/// Copies a strided view of `bytes` to a row-major array of `shape`. `strides` and `offset` count elements of `type`.
/// Throws if the view reaches outside `bytes`.
template <class T>
Array<T> gather_values(DType type, std::string_view bytes, const Shape& shape, const Shape& strides, int64_t offset);

}  // namespace kinetok
