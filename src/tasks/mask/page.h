#pragma once

#include <functional>
#include <span>

#include "base/json.h"

namespace kinetok::masks {

/// Gathers what `write_report` shows of a mask tokenizer, in memory that does not grow with the number of masks.
class MaskPage {
 public:
  /// The decoder's score for each pixel of a grid; above 0 is inside.
  using Decode = std::function<std::vector<float>(std::span<const int64_t> codes)>;

  /// Masks are grids of `side` x `side`, and the model has `codes` codes.
  MaskPage(int64_t side, int64_t codes) : side_(side), code_counts_(codes) {}

  /// A pixel of `grid` is inside from 0.5.
  void add(std::string_view name, std::span<const float> grid, std::span<const int64_t> codes, double iou);

  /// Under "masks": the `histogram` of IoU from 0 to 1, `code_counts`, and as `shown` the worst masks, one near the
  /// median and the best. Each of their `pixels` is a byte: 1 if it is in the original, plus 2 if in the
  /// reconstruction.
  Json contents(const Decode& decode) const;

 private:
  static constexpr size_t kBins = 50;
  static constexpr size_t kMostShown = 22;

  struct Example {
    std::string name;
    std::string pixels;
    std::vector<int64_t> codes;
    double iou = -1;
  };

  int64_t side_;
  std::vector<int64_t> code_counts_;
  std::array<int64_t, kBins> histogram_{};
  std::array<Example, kBins> best_in_bin_;
  std::vector<Example> worst_;  // in order
  int64_t count_ = 0;
  double iou_sum_ = 0;
};

}  // namespace kinetok::masks
