#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "graph/level.h"
#include "kernels/codebook.h"

namespace kinetok {

constexpr int64_t kMaxBeam = 256;

/// A level, with its codes laid out for the kernels.
struct PackedLevel : Level {
  explicit PackedLevel(Level level);

  kernels::Codebook distances;  // scores codes by Euclidean distance
  kernels::Codebook choice;     // scores codes by dot product; empty for Search::kNearest
  // The predictor's layers, if there is one.
  kernels::Packed context;
  kernels::Packed past;
  kernels::Packed out;

  /// Subtracts `sign` times the scaled code `id` from `latent`, and updates the group's adaptive gain.
  void subtract(int32_t id, float sign, float* latent, float* adaptive_gains) const;
};

/// Sums in double precision, where the squares of finite floats cannot overflow.
double squared_length(const float* values, int64_t count);

class TableBeam;

/// The runtime's residual vector quantizer. `latents` are [count, width], and `ids` are [count, level_count].
/// Its methods take each step by itself, so levels that predict need a `QuantizerStream`.
struct Quantizer {
  Quantizer(int64_t latent_width, const std::vector<Level>& plain_levels);

  int64_t width = 0;  // of a latent
  int64_t groups = 1;
  std::vector<PackedLevel> levels;
  /// Built by the first beam search that needs them.
  struct Tables {
    std::once_flag made;
    std::shared_ptr<const TableBeam> beam;
  };
  std::unique_ptr<Tables> tables = std::make_unique<Tables>();

  bool predicts_within(int64_t level_count) const;
  /// Greedy search. Writes `ids`, and leaves the residuals in `latents`.
  void encode(float* latents, int64_t count, int64_t level_count, int32_t* ids) const;
  /// Like `encode`, but with a beam of `beam` paths. No residual is longer than the greedy search's.
  void search(float* latents, int64_t count, int64_t level_count, int64_t beam, int32_t* ids) const;
  void decode(const int32_t* ids, int64_t count, int64_t level_count, float* latents) const;
};

}  // namespace kinetok
