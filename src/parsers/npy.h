#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kinetok/base/array.h"
#include "tensors/dtype.h"

namespace kinetok {

/// A validated `.npy` header, and a view of the file's raw values.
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
/// Parses the `bytes` of a `.npy` file, which must outlive the result.
Npy parse_npy(std::string_view bytes);

/// The pickle in the `bytes` of a `.npy` file of Python objects. Empty for any other `.npy` file.
std::optional<std::string_view> npy_pickle(std::string_view bytes);

/// `name` is a byte order, a kind and a size, as in "<f4".
DType parse_numpy_type(std::string_view name);

/// The header of a `.npy` file for a row-major array of `shape`. `type` is a NumPy type name, such as "<f4".
std::string npy_header(std::string_view type, const Shape& shape);

std::string npy_bytes(const Array<float>& array);
std::string npy_bytes(const Array<double>& array);
std::string npy_bytes(const Array<int32_t>& array);

}  // namespace kinetok
