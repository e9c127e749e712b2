#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "kernels/codebook.h"
#include "kinetok/base/array.h"

namespace kinetok {

/// However many gains multiply up, a group's zoom stays within this factor of 1.
constexpr float kMostZoom = 64;
constexpr int64_t kWidestBeam = 256;

/// One coordinate of a code that has no table: the number of thresholds below the input picks its value.
struct Digit {
  std::vector<float> thresholds;  // rising
  std::vector<float> values;      // one more than thresholds
  int32_t weight = 1;             // in the id
};

/// One token of a step. It sees some columns of the residual, divided by `scale` and by its group's zoom.
struct Level {
  std::vector<int32_t> columns;  // empty: all, with no scale or zoom
  float scale = 1;
  int64_t group = 0;
  std::vector<float> gains;  // for each code, what it multiplies the zoom by; or empty

  Array<float> codes;  // [count, width]; empty if there are digits
  kernels::Codebook distances;
  kernels::Codebook choice;  // empty if the chosen code is the nearest
  std::vector<Digit> digits;

  int64_t width() const { return digits.empty() ? codes.shape()[1] : std::ssize(digits); }
  /// Takes `sign` times a code from the latent, and moves the zoom on.
  void subtract(int32_t id, float sign, float* latent, float* zooms) const;
};

/// In double precision, in which the squares of finite floats cannot overflow.
double squared_length(const float* values, int64_t count);

class TableBeam;

/// Levels that each quantize what the ones before them left.
struct Quantizer {
  int64_t width = 0;  // of a latent
  int64_t groups = 1;
  std::vector<Level> levels;
  /// Made by the first search that needs them.
  struct Tables {
    std::once_flag made;
    std::shared_ptr<const TableBeam> beam;
  };
  std::unique_ptr<Tables> tables = std::make_unique<Tables>();

  /// Greedy. Writes [count, level_count] ids, and leaves the residuals in `latents`.
  void encode(float* latents, int64_t count, int64_t level_count, int32_t* ids) const;
  /// The same, keeping the `beam` best partial choices at each level. No residual is longer than the greedy one.
  void search(float* latents, int64_t count, int64_t level_count, int64_t beam, int32_t* ids) const;
  void decode(const int32_t* ids, int64_t count, int64_t level_count, float* latents) const;
};

}  // namespace kinetok
