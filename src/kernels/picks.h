#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <vector>

namespace kinetok::kernels {

/// The cost of a row's code is `base` plus `weight`, which is not negative, times its score.
struct RowCost {
  double base = 0;
  double weight = 1;

  double of(float score) const { return base + weight * score; }
};

struct Pick {
  double cost = 0;
  int32_t row = 0;
  int32_t id = 0;

  auto operator<=>(const Pick&) const = default;
};

/// Adds `pick` to the sorted `picks`, if it is among the `keep` first.
inline void offer(const Pick& pick, int64_t keep, std::vector<Pick>& picks) {
  if (std::ssize(picks) < keep) {
    picks.push_back(pick);
  } else if (!(pick < picks.back())) {
    return;
  }
  size_t place = picks.size() - 1;
  for (; place > 0 && pick < picks[place - 1]; --place) picks[place] = picks[place - 1];
  picks[place] = pick;
}

}  // namespace kinetok::kernels
