#pragma once

#include <cstdint>

#include "kernels/packed.h"

/// Every output is one chain of fused multiply-adds in the order of its terms. Vectors run across outputs and never
/// across a sum, so results do not depend on the instruction set or on how rows are split between calls or threads.
namespace kinetok::kernels {

/// Where the terms of each sum lie in a channels-last input.
struct Rows {
  const float* data = nullptr;
  int64_t count = 0;
  int64_t row_step = 0;  // floats from one row's first term to the next row's
  int64_t taps = 1;      // runs of consecutive terms in each sum
  int64_t tap_step = 0;  // floats from one run to the next
};

/// Some of a filter's columns, in whole panels. `end` may lie beyond its last.
struct Columns {
  int64_t first = 0;
  int64_t end = INT64_MAX;
};

/// Writes those columns of [rows.count, filter.columns] to `out`, with negative values multiplied by `negative_slope`.
void convolve(const Rows& rows, const Packed& filter, float negative_slope, float* out, Columns columns = {});

/// For each row of `vectors` ([count, codebook.depth]), the nearest code. Ties go to the lowest index.
void nearest_codes(const float* vectors, int64_t count, const Packed& codebook, int32_t* ids);

/// `sum[i] += scale * values[i]`.
void add_scaled(const float* values, int64_t count, float scale, float* sum);
/// `average[i] += rate * (values[i] - average[i])`.
void move_towards(const float* values, int64_t count, float rate, float* average);
/// `out[i] = values[i] / divisor`.
void divide(const float* values, int64_t count, float divisor, float* out);

/// The same results in scalar code, for CPUs without FMA and for tests.
void convolve_plain(const Rows& rows, const Packed& filter, float negative_slope, float* out, Columns columns = {});
void nearest_codes_plain(const float* vectors, int64_t count, const Packed& codebook, int32_t* ids);

}  // namespace kinetok::kernels
