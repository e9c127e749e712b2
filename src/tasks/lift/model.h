#pragma once

#include <functional>

#include "kinetok/data/generators.h"
#include "kinetok/nn/temporal_lifter.h"
#include "tasks/lift/model_file.h"
#include "tasks/lift/whitening.h"

namespace kinetok::lift {

/// A network, and what it takes to run it on whole clips.
struct Lifter {
  nn::TemporalLifter network{nullptr};
  LiftSettings settings;
  std::optional<Whitening> whitening;  // only while it trains
  torch::Device device = torch::kCPU;

  /// On the CPU and in eval mode, with any whitening folded in.
  static Lifter from(const ModelFile& file);

  /// The padding, the causal shift and the mirror.
  data::GeneratorOptions generator_options() const;
  /// From the inputs of one of the unchunked generator's batches to [frames, joints, 3] on the CPU. A second row is the
  /// mirrored copy, and the result is the mean of both.
  torch::Tensor lift(const torch::Tensor& inputs) const;
};

/// Views of `clips`, which must outlive them.
data::Sequences lift_sequences(std::span<const LiftClip> clips);

}  // namespace kinetok::lift
