#pragma once

#include "codec/foot_lock_trial.h"
#include "feature_cache/feature_set.h"
#include "nn/architectures/architecture.h"
#include "tasks/clips/options.h"

namespace kinetok::clips {

/// The figure of a validation that `FootLockTrial::ratio` gives, if the run chooses whether to lock feet.
constexpr const char* kFootLockRatio = "foot_lock_ratio";

/// Measures a network on a fixed sample of the held-out clips. It keeps references to the features and the network.
class Validation {
 public:
  /// The sum of the errors of normalised frames [B, T, features], over those that `mask` keeps.
  using Loss = std::function<torch::Tensor(const torch::Tensor& decoded, const torch::Tensor& frames,
                                           const torch::Tensor& mask)>;

  /// The `path_columns` count towards the rates.
  Validation(const Config& config, const FeatureSet& features, const nn::Architecture& network,
             const std::vector<int64_t>& path_columns, const std::optional<JumpCodes>& jumps, torch::Device device);

  /// Figures with all levels; and, if the network trains with fewer, with some of those as "seam/15_levels".
  std::map<std::string, double> run(dist::Group& group, const Loss& loss) const;
  std::string score_name() const;

 private:
  struct Tally;

  /// This rank's clips, in batches whose clips all have as many steps.
  std::vector<std::vector<torch::Tensor>> batches(const dist::Group& group) const;
  void measure(const std::vector<torch::Tensor>& batch, const Loss& loss, std::vector<Tally>& tallies) const;
  /// Tries foot locking on an even sample of the clips, decoded from all levels.
  double foot_lock_ratio(const PoseLayout& layout, dist::Group& group) const;
  std::string error_name() const { return physical_ ? "error_mm" : "reconstruction"; }
  double score(const std::vector<std::map<std::string, double>>& figures) const;

  const FeatureSet& features_;
  const nn::Architecture& network_;
  std::vector<torch::Tensor> clips_;  // [frames, features] each, on the CPU and not normalised
  torch::Device device_;
  BestBy best_by_;
  std::vector<int64_t> level_counts_;   // of body levels, in rising order, up to all
  std::vector<int64_t> column_counts_;  // for each of those, the most token columns that hold no further body level
  bool physical_;
  bool tries_foot_lock_;  // not for `temporal_vertex`, which decodes as audio2photoreal does
};

}  // namespace kinetok::clips
