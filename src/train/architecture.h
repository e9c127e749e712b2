#pragma once

#include <functional>
#include <memory>

#include "kinetok/nn/temporal_vertex.h"
#include "train/config.h"

namespace kinetok::train {

/// What an architecture needs to know of the features.
struct FeatureShape {
  std::vector<int64_t> parts;  // for each feature: 0, or 1 + the index of its part
  double fps = 30;
};

/// How errors in normalised features add up.
struct FeatureMetric {
  torch::Tensor root;    // [features, features], symmetric: the length of an error times this; undefined for identity
  int64_t drifting = 0;  // leading features that count by their sum over time
};

/// The training set, for a network that is fitted to it.
struct FitData {
  using Reduce = std::function<torch::Tensor(const torch::Tensor&)>;

  /// Augmented, normalised windows [N, length, features] go through `reduce` a few at a time, and the results are
  /// joined. N is `fit_windows`, or less if that would be more than `most_values`.
  std::function<torch::Tensor(int64_t length, int64_t most_values, const Reduce& reduce)> windows;
  FeatureMetric metric;
  int64_t frames = 0;  // that windows are drawn from
};

/// Windows that are reduced as they come may have so many values in all, which bounds the time that a fit takes.
constexpr int64_t kMostFittedValues = int64_t{1} << 30;

/// A codec's network, for LibTorch and as the runtime's list of operations.
struct Architecture {
  std::shared_ptr<torch::nn::Module> module;
  /// `frames` is whole steps, and `info` is for each step. `kept` is [B, 1] numbers of levels, or undefined for all.
  std::function<nn::CodecOutput(const torch::Tensor& frames, const nn::BatchInfo& info, const torch::Tensor& kept)>
      forward;
  Json operations;  // the `encoder`, `quantizer` and `decoder` of a model description
  int64_t stride = 1;
  int64_t levels = 1;
  /// Sets weights from the data, on the CPU. It may be empty.
  std::function<void(const FitData& data)> fit;
};

/// The one that `config.arch` names, with fresh weights.
Architecture make_architecture(const Config& config, const FeatureShape& features);

Architecture make_temporal_vertex(const Config& config, const FeatureShape& features);
Architecture make_strided(const Config& config, const FeatureShape& features);

}  // namespace kinetok::train
