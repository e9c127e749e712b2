#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace kinetok {

/// How a file stores one number.
struct DType {
  enum class Kind : uint8_t { kFloat, kBFloat, kSigned, kUnsigned };

  Kind kind = Kind::kFloat;
  int size = 4;  // bytes: 1, 2, 4 or 8
  bool big_endian = false;

  bool is_integer() const { return kind == Kind::kSigned || kind == Kind::kUnsigned; }
  bool operator==(const DType&) const = default;
};

/// Fills `out` from `bytes`, which holds at least that many numbers of `type`. `T` is float or double.
template <class T>
void convert_values(DType type, std::string_view bytes, std::span<T> out);

}  // namespace kinetok
