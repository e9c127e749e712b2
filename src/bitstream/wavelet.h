#pragma once

#include <cstdint>
#include <span>
#include <vector>

/// The CDF 9/7 wavelet over time, scaled to be nearly orthonormal. It only adds and multiplies, in a fixed order.
namespace kinetok {

/// Where some coefficients lie in a transformed run. Each stands for 2^`level` frames.
struct Band {
  int64_t first = 0;
  int64_t count = 0;
  int level = 0;
};

/// The mean's band, then the details from the slowest to the fastest.
std::vector<Band> wavelet_bands(int64_t frames);

void to_wavelet(std::span<double> values);
void from_wavelet(std::span<double> values);

}  // namespace kinetok
