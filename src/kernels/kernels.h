#pragma once

#include <cstdint>

#include "kernels/packed.h"

/// Sums run in a fixed order, with fused multiply-adds, and SIMD lanes hold different outputs. Results therefore do not
/// depend on the instruction set, or on how rows are split between calls or threads.
namespace kinetok::kernels {

/// A strided view of a convolution's channels-last input. Each row holds the terms that one output frame sums.
struct Rows {
  const float* data = nullptr;
  int64_t count = 0;
  int64_t row_step = 0;  // floats from one row's first term to the next row's
  int64_t taps = 1;      // runs of consecutive terms in each sum
  int64_t tap_step = 0;  // floats from one run to the next
};

/// A range of a filter's output columns, in multiples of `kPanel`. `end` may lie beyond the last column.
struct Columns {
  int64_t first = 0;
  int64_t end = INT64_MAX;
};

/// Writes `columns` of `out` [rows.count, filter.columns], after a leaky ReLU with `negative_slope`.
void convolve(const Rows& rows, const Packed& filter, float negative_slope, float* out, Columns columns = {});

/// For each row of `vectors` ([count, codebook.depth]), the nearest code. Ties go to the lowest index.
void nearest_codes(const float* vectors, int64_t count, const Packed& codebook, int32_t* ids);

/// `sum[i] += scale * values[i]`.
void add_scaled(const float* values, int64_t count, float scale, float* sum);
/// `average[i] += rate * (values[i] - average[i])`.
void move_towards(const float* values, int64_t count, float rate, float* average);
/// `out[i] = values[i] / divisor`.
void divide(const float* values, int64_t count, float divisor, float* out);

/// Scalar versions with identical results, for extreme values on CPUs without FMA, and for tests.
void convolve_plain(const Rows& rows, const Packed& filter, float negative_slope, float* out, Columns columns = {});
void nearest_codes_plain(const float* vectors, int64_t count, const Packed& codebook, int32_t* ids);

}  // namespace kinetok::kernels
