#pragma once

#include <functional>
#include <memory>

#include "graph/graph.h"
#include "nn/architectures/quantizer.h"
#include "nn/conv_stack.h"

namespace kinetok::nn {

/// What an architecture needs to know of the features.
struct FeatureShape {
  std::vector<int64_t> parts;  // for each feature: 0, or 1 + the index of its part
  double fps = 30;
  std::vector<int64_t> part_levels;  // for each part; 0 means a quarter of `depth`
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
  std::function<FeatureMetric()> metric;
  int64_t frames = 0;  // that windows are drawn from
};

/// Windows that are reduced as they come may have so many values in all, which bounds the time that a fit takes.
constexpr int64_t kMostFittedValues = int64_t{1} << 28;

using Fit = std::function<void(const FitData& data)>;

/// A codec's network, for LibTorch and as a graph.
struct Architecture {
  std::shared_ptr<torch::nn::Module> module;
  /// Whole steps of frames [B, T, features] to latents [B, steps, width].
  std::function<torch::Tensor(const torch::Tensor&)> encode;
  ResidualQuantizer quantizer;
  std::function<torch::Tensor(const torch::Tensor&)> decode;
  /// The same three, by the names of the module's tensors.
  Graph graph;
  /// Sets weights from the data, on the CPU. It may be empty.
  Fit fit;
  /// The fewest frames in a training window, for a network that looks both ways.
  int64_t least_window = 0;

  /// `info` is for each step. `kept` is [B, 1] numbers of levels, or undefined for all.
  CodecOutput forward(const torch::Tensor& frames, const BatchInfo& info, const torch::Tensor& kept) const;
};

/// A value of the key `arch`.
struct ArchitectureType {
  std::string name;
  /// With fresh weights.
  Architecture (*make)(const Config& config, const FeatureShape& features);
  std::vector<KeyOwner> keys;
};

std::vector<ArchitectureType>& architecture_types();
/// Those of every architecture and every quantizer.
std::vector<KeyOwner> architecture_keys();

ArchitectureType temporal_vertex_type();
ArchitectureType strided_type();
ArchitectureType lapped_type();
ArchitectureType momask_type();
ArchitectureType chunked_type();

/// The levels of the body and of each part.
std::vector<int64_t> levels_by_part(const Config& config, const FeatureShape& features);
struct StackedNetwork {
  Architecture network;  // with no `fit`
  std::shared_ptr<ConvStack> encoder;
  std::shared_ptr<ConvStack> decoder;
};

/// Two lists of layers around the quantizer that the config asks for.
StackedNetwork stacked_network(const Config& config, const FeatureShape& features, const std::vector<ConvLayer>& down,
                               const std::vector<ConvLayer>& up, PlainQuantizer plain = PlainQuantizer::kNever);
/// Fits only the quantizer, to the last latent of windows of so many frames.
Fit fit_codes(const Architecture& network, int64_t window);

}  // namespace kinetok::nn
