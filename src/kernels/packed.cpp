#include "kernels/packed.h"

#include <algorithm>
#include <cstring>
#include <limits>

namespace kinetok::kernels {
namespace {

Packed allocate(int64_t depth, int64_t columns, float padding_start) {
  const int64_t padded = (columns + kPanel - 1) / kPanel * kPanel;
  Packed packed{depth, columns, AlignedFloats(padded), AlignedFloats(padded * depth)};
  std::fill(packed.start.begin() + columns, packed.start.end(), padding_start);
  return packed;
}

}  // namespace

Packed pack_convolution(const float* weight, const float* bias, int64_t outputs, int64_t inputs, int64_t taps) {
  Packed packed = allocate(inputs * taps, outputs, 0);
  for (int64_t output = 0; output < outputs; ++output) {
    packed.start[output] = bias[output];
    float* column = &packed.weights[packed.index(0, output)];
    for (int64_t input = 0; input < inputs; ++input) {
      for (int64_t tap = 0; tap < taps; ++tap) column[(tap * inputs + input) * kPanel] = *weight++;
    }
  }
  return packed;
}

void pack_rows(const float* values, const float* start, int64_t depth, int64_t columns, Packed& packed) {
  const int64_t padded = (columns + kPanel - 1) / kPanel * kPanel;
  packed.depth = depth;
  packed.columns = columns;
  packed.start.assign(padded, 0);
  if (start != nullptr) std::copy_n(start, columns, packed.start.begin());
  packed.weights.resize(std::max<size_t>(packed.weights.size(), padded * depth));
  for (int64_t k = 0; k < depth; ++k, values += columns) {
    int64_t column = 0;
    for (; column + kPanel <= columns; column += kPanel)
      std::memcpy(&packed.weights[packed.index(k, column)], values + column, kPanel * sizeof(float));
    for (; column < padded; ++column) packed.weights[packed.index(k, column)] = column < columns ? values[column] : 0;
  }
}

Packed pack_codebook(const float* codes, int64_t count, int64_t width) {
  Packed packed = allocate(width, count, std::numeric_limits<float>::infinity());
  for (int64_t code = 0; code < count; ++code) {
    float* column = &packed.weights[packed.index(0, code)];
    double squared_norm = 0;
    for (int64_t k = 0; k < width; ++k) {
      const float value = *codes++;
      column[k * kPanel] = -value;
      squared_norm += static_cast<double>(value) * value;
    }
    packed.start[code] = static_cast<float>(squared_norm / 2);
  }
  return packed;
}

}  // namespace kinetok::kernels
