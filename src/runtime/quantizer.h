#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "graph/level.h"
#include "kernels/codebook.h"

namespace kinetok {

constexpr int64_t kWidestBeam = 256;

/// A level, with its codes laid out for the kernels.
struct PackedLevel : Level {
  explicit PackedLevel(Level level);

  kernels::Codebook distances;
  kernels::Codebook choice;  // empty if the chosen code is the nearest

  /// Takes `sign` times a code from the latent, and moves its group's adaptive gain on.
  void subtract(int32_t id, float sign, float* latent, float* adaptive_gains) const;
};

/// In double precision, in which the squares of finite floats cannot overflow.
double squared_length(const float* values, int64_t count);

class TableBeam;

/// Levels that each quantize what the ones before them left.
struct Quantizer {
  Quantizer(int64_t latent_width, const std::vector<Level>& plain_levels);

  int64_t width = 0;  // of a latent
  int64_t groups = 1;
  std::vector<PackedLevel> levels;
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
