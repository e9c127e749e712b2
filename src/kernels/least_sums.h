#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/candidates.h"

namespace kinetok::kernels {

/// Row `r` is `shared` plus `terms[r * n]` to `terms[r * n + n - 1]`, plus `offsets[r]`, added in that order. Fills
/// `candidates` with the `keep` least finite values of all rows, in order. `columns` is a multiple of `kPanel`.
void least_sums(const float* shared, std::span<const float* const> terms, std::span<const float> offsets,
                int64_t columns, int64_t keep, std::vector<Candidate>& candidates);

}  // namespace kinetok::kernels
