#pragma once

#include <optional>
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

bool is_npy(std::string_view bytes);
Npy parse_npy(std::string_view bytes);

/// The pickle behind the header of a `.npy` file of Python objects. Empty if it holds anything else.
std::optional<std::string_view> npy_pickle(std::string_view bytes);

/// `name` is a byte order, a kind and a size, as in "<f4".
DType parse_numpy_type(std::string_view name);

/// What comes before the values of a row-major array of NumPy's `type`.
std::string npy_header(std::string_view type, const Shape& shape);

std::string npy_bytes(const Array<float>& array);
std::string npy_bytes(const Array<double>& array);
std::string npy_bytes(const Array<int32_t>& array);

}  // namespace kinetok
