#pragma once

#include <memory>
#include <span>

#include "kinetok/nn/codebook.h"
#include "nn/flat_tensors.h"
#include "nn/level_search.h"

namespace kinetok::nn {

/// The rows of `drawn` [..., n, width + 1] with the highest priority, which is their last value, in that order.
torch::Tensor top_rows(const torch::Tensor& drawn, int64_t count);
/// For `rows` vectors, their weights in the statistics; and the priority with which each is drawn, which is 0 for
/// padding.
torch::Tensor weights_of(const BatchInfo& info, int64_t rows, torch::Device device);
torch::Tensor priorities_of(const BatchInfo& info, const torch::Tensor& weights);

/// Where the levels of a bank look in a latent. Without `columns` and `scales`, each sees all of it as it is.
struct LevelViews {
  torch::Tensor columns;
  torch::Tensor scales;
  torch::Tensor gains;
  bool commit_all_levels = false;
};

/// Codebooks that differ only in width, side by side, so that the operators of a step do not grow with their number.
/// Every codebook is in one, if only by itself. It holds their statistics from one update to the next.
class CodebookBank {
 public:
  /// Moves the codebooks into a new bank, as residual levels of these groups (by default one). Null if they are unlike.
  static std::shared_ptr<CodebookBank> join(const std::vector<EuclideanCodebookImpl*>& codebooks,
                                            const std::vector<int64_t>& groups = {});
  CodebookBank(const std::vector<EuclideanCodebookImpl*>& codebooks, LevelLayout layout);

  /// Whether `quantize` can stand in for the codebooks that were joined: all are still here, initialised, in float32,
  /// and training or not as asked.
  bool can_quantize(const std::vector<EuclideanCodebookImpl*>& codebooks, bool training) const;
  /// Takes `x` [..., width] through the first `levels`; `kept` is as for `ResidualStack`. In training it gathers
  /// statistics, and each column's gradient passes straight through the first level to take it.
  Quantized quantize(const torch::Tensor& x, const LevelViews& views, int64_t levels, bool training,
                     const BatchInfo& info = {}, const torch::Tensor& kept = {});
  /// The statistics of one codebook that was searched by itself.
  void gather(int64_t level, const torch::Tensor& vectors, const torch::Tensor& ids, const BatchInfo& info);

  /// Counts, sums, then one slot of drawn vectors for each rank. Summing it over ranks thus also gathers the draws, and
  /// its size does not depend on what any rank has seen.
  torch::Tensor take_statistics(const dist::Group& group);
  /// Moves the codes towards their vectors, and replaces dead ones. Changes nothing unless `accept`, a boolean scalar.
  void move_codes(const torch::Tensor& statistics, const torch::Tensor& accept);

  /// Brings what is no part of a module's state to the device of the codes, and returns that.
  torch::Device follow_device();

 private:
  /// Views of a flat tensor of statistics.
  struct Statistics {
    torch::Tensor counts;  // [levels, codes]
    torch::Tensor sums;
    torch::Tensor drawn;  // [ranks, levels, draws, widest + 1]: vectors, then their priority; 0 marks an empty row
  };
  /// For each value of the codes, and for each column that a level takes.
  struct Indices {
    torch::Tensor code_of_value;
    torch::Tensor place_in_code;
    torch::Tensor level_of_column;
    torch::Tensor whole_columns;
    torch::Tensor unit_scales;
  };

  int64_t level_count() const { return std::ssize(search_.layout().levels()); }
  Statistics split(const torch::Tensor& statistics) const;
  Indices make_indices(torch::Device device) const;
  void draw(int64_t first_level, const torch::Tensor& seen, const BatchInfo& info, const torch::Tensor& weights);
  void move_codes_on_cpu(const Statistics& statistics, const torch::Tensor& drawn);

  CodebookOptions options_;
  int64_t draws_;
  LevelSearcher search_;
  FlatTensors codes_;
  FlatTensors average_counts_;
  FlatTensors average_sums_;
  FlatTensors births_;
  std::mutex mutex_;
  Indices indices_;
  torch::Tensor gathered_;  // since the last update
};

}  // namespace kinetok::nn
