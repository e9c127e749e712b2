#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "kinetok/base/error.h"
#include "kinetok/export.h"

namespace kinetok {

using Shape = std::vector<int64_t>;

/// The number of elements in `shape`. Throws if a length is negative or the product overflows.
KINETOK_EXPORT int64_t element_count(std::span<const int64_t> shape);

/// A dense row-major array that owns its values. Row `index` is everything under that index of the first axis.
template <class T>
class Array {
 public:
  Array() = default;
  explicit Array(Shape shape) : shape_(std::move(shape)), values_(element_count(shape_)) {}  ///< Filled with zeros.
  Array(Shape shape, std::vector<T> values) : values_(std::move(values)) { reshape(std::move(shape)); }

  const Shape& shape() const { return shape_; }
  int64_t size() const { return static_cast<int64_t>(values_.size()); }
  int64_t rows() const { return shape_.empty() ? 1 : shape_.front(); }
  int64_t row_size() const { return shape_.empty() ? 1 : element_count(std::span(shape_).subspan(1)); }

  T* data() { return values_.data(); }
  const T* data() const { return values_.data(); }
  std::span<T> values() { return values_; }
  std::span<const T> values() const { return values_; }
  std::span<T> row(int64_t index) { return values().subspan(index * row_size(), row_size()); }
  std::span<const T> row(int64_t index) const { return values().subspan(index * row_size(), row_size()); }

  /// A copy of the rows in [begin, end).
  Array slice(int64_t begin, int64_t end) const {
    if (shape_.empty() || begin < 0 || begin > end || end > rows()) throw Error("array slice is out of range");
    Shape shape = shape_;
    shape.front() = end - begin;
    return {std::move(shape), {values_.begin() + begin * row_size(), values_.begin() + end * row_size()}};
  }

  /// Keeps the values. Throws if `shape` has a different number of elements.
  void reshape(Shape shape) {
    if (element_count(shape) != size()) throw Error("array shape does not match its number of values");
    shape_ = std::move(shape);
  }

  bool operator==(const Array&) const = default;

 private:
  Shape shape_{0};
  std::vector<T> values_;
};

/// Token ids, [steps, levels].
using Tokens = Array<int32_t>;

}  // namespace kinetok
