#pragma once

#include <string>
#include <string_view>

#include "formats/dtype.h"
#include "kinetok/base/array.h"

namespace kinetok {

/// A checked `.npy` header, and a view of the values behind it.
struct Npy {
  DType type;
  Shape shape;
  bool fortran_order = false;
  std::string_view data;

  /// The values in row-major order. `T` is float or double.
  template <class T>
  Array<T> to_array() const;
};

Npy parse_npy(std::string_view bytes);

/// `name` is a byte order, a kind and a size, as in "<f4".
DType parse_numpy_type(std::string_view name);

std::string npy_bytes(const Array<float>& array);
std::string npy_bytes(const Array<double>& array);
std::string npy_bytes(const Array<int32_t>& array);

}  // namespace kinetok
