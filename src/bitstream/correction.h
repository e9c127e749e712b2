#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bitstream/wavelet.h"

namespace kinetok {

/// Frames that share a step size.
constexpr int64_t kBlockFrames = 8;
/// Step sizes are indices: each is 2^(-1/4) times the one before.
constexpr int kMostStepIndex = 1023;
constexpr int kCoefficientBits = 44;

double step_size(int index);

/// One run of frames between jumps, as quantized wavelet coefficients of each channel.
struct CorrectionRun {
  int64_t frames = 0;
  std::vector<int> steps;  // for each block
  /// `frames` values for each channel, band after band; none if all are zero.
  std::vector<std::vector<int64_t>> channels;

  /// For each coefficient, the finest step of the blocks that it stands for.
  std::vector<double> coefficient_steps() const;
  bool operator==(const CorrectionRun&) const = default;
};

/// Every block takes some bits, however still the clip is.
int64_t most_corrected_frames(int64_t bytes);

/// The correction section of a `.ktk` file.
std::string correction_bytes(std::vector<CorrectionRun> runs);
std::vector<CorrectionRun> read_correction(std::string_view bytes, std::span<const int64_t> segments, int64_t channels);

}  // namespace kinetok
