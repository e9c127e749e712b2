#pragma once

#include "data/feature_cache.h"
#include "kinetok/data/generators.h"
#include "nn/architectures/architecture.h"
#include "tasks/codec/options.h"

namespace kinetok::codec {

/// Measures a network on the held-out clips. It keeps references to the features and the network.
class Validation {
 public:
  /// The sum of the errors of normalised frames, [1, T, features].
  using Loss = std::function<double(const torch::Tensor& decoded, const torch::Tensor& frames)>;

  Validation(const Config& config, const data::FeatureSet& features, const nn::Architecture& network,
             data::UnchunkedGenerator clips, torch::Device device);

  /// Figures with all levels; and, if the network trains with fewer, with some of those as "seam/15_levels".
  std::map<std::string, double> run(dist::Group& group, const Loss& loss) const;
  std::string score_name() const;

 private:
  std::string error_name() const { return physical_ ? "error_mm" : "reconstruction"; }
  double score(const std::vector<std::map<std::string, double>>& figures) const;

  const data::FeatureSet& features_;
  const nn::Architecture& network_;
  data::UnchunkedGenerator clips_;
  torch::Device device_;
  BestBy best_by_;
  std::vector<int64_t> level_counts_;  // in rising order, up to all
  bool physical_;
};

}  // namespace kinetok::codec
