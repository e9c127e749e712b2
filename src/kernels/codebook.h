#pragma once

#include <cstdint>
#include <vector>

#include "kernels/packed.h"
#include "kernels/prefilter.h"

namespace kinetok::kernels {

/// Codes, ready to be searched in the fastest way that gives the results of `nearest_codes`.
class Codebook {
 public:
  Codebook() = default;
  /// `codes` is [count, width]. A score is |code|^2 / 2 - x . code, or without `lengths` its second term.
  Codebook(const float* codes, int64_t count, int64_t width, bool lengths = true);

  int64_t size() const { return packed_.columns; }

  /// Writes [count, size()].
  void score(const float* vectors, int64_t count, float* scores) const;
  /// For each row of `vectors`, the code with the least score. Once it has seen so many rows, it allocates nothing.
  void find(const float* vectors, int64_t count, int32_t* ids) const;
  /// The `keep` cheapest pairs of a row and a code, in order.
  void cheapest(const float* vectors, const std::vector<RowCost>& rows, int64_t keep,
                std::vector<Candidate>& candidates) const;

 private:
  Packed packed_;
  Prefilter prefilter_;
};

}  // namespace kinetok::kernels
