#include <cmath>
#include <limits>

#include "kernels/kernels.h"

namespace kinetok::kernels {
namespace {

float exact_sum(const Rows& rows, int64_t row, const Packed& packed, int64_t column) {
  const int64_t run = packed.depth / rows.taps;
  float sum = packed.start[column];
  for (int64_t tap = 0; tap < rows.taps; ++tap) {
    const float* terms = rows.data + row * rows.row_step + tap * rows.tap_step;
    for (int64_t k = 0; k < run; ++k) sum = std::fma(terms[k], packed.at(tap * run + k, column), sum);
  }
  return sum;
}

}  // namespace

void add_scaled(const float* values, int64_t count, float scale, float* sum) {
  for (int64_t i = 0; i < count; ++i) sum[i] += scale * values[i];
}

void move_towards(const float* values, int64_t count, float rate, float* average) {
  for (int64_t i = 0; i < count; ++i) average[i] += rate * (values[i] - average[i]);
}

void divide(const float* values, int64_t count, float divisor, float* out) {
  for (int64_t i = 0; i < count; ++i) out[i] = values[i] / divisor;
}

void convolve_plain(const Rows& rows, const Packed& filter, float negative_slope, float* out) {
  for (int64_t row = 0; row < rows.count; ++row) {
    for (int64_t column = 0; column < filter.columns; ++column) {
      const float sum = exact_sum(rows, row, filter, column);
      *out++ = sum < 0 ? sum * negative_slope : sum;
    }
  }
}

void nearest_codes_plain(const float* vectors, int64_t count, const Packed& codebook, int32_t* ids) {
  const Rows rows{vectors, count, codebook.depth};
  for (int64_t row = 0; row < count; ++row) {
    float least = std::numeric_limits<float>::infinity();
    ids[row] = 0;
    for (int32_t code = 0; code < codebook.columns; ++code) {
      const float score = exact_sum(rows, row, codebook, code);
      if (score < least) {
        least = score;
        ids[row] = code;
      }
    }
  }
}

}  // namespace kinetok::kernels
