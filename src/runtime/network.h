#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/packed.h"
#include "kinetok/base/array.h"
#include "kinetok/runtime/model.h"
#include "runtime/quantizer.h"

namespace kinetok {

struct ModelFile;

/// The runtime's one operation: a convolution over time, then a leaky ReLU, then a split of each row into frames.
struct Convolution {
  std::string name;  // its tensors are name.weight and name.bias
  int64_t inputs = 0;
  int64_t taps = 1;
  int64_t dilation = 1;
  int64_t stride = 1;
  int64_t pad_left = 0;   // frames of zeros before the clip
  int64_t pad_right = 0;  // and after it
  int64_t upsample = 1;   // frames that each output row is split into
  float negative_slope = 1;
  int64_t residual = 0;       // if not 0, it ends a block of so many operations, whose input is added to its output
  bool mute_padding = false;  // rows that see the opening padding are zero, before a block's input is added
  kernels::Packed filter;

  int64_t span() const { return (taps - 1) * dilation + 1; }
  int64_t outputs() const { return filter.columns / upsample; }
  /// The output rows that `frames` input frames, padding included, are enough for.
  int64_t rows_from(int64_t frames) const { return frames < span() ? 0 : (frames - span()) / stride + 1; }
};

/// A model's operations, checked and laid out for the kernels.
struct Network {
  ModelInfo info;
  std::vector<float> mean;  // empty without statistics
  std::vector<float> scale;
  std::vector<Convolution> encoder;
  Quantizer quantizer;
  std::vector<Convolution> decoder;
  /// For corrections: [2, directions, coordinates], what measures each direction and what it adds. It may be empty.
  Array<float> correction_basis;

  /// `file` is a model and not a checkpoint (see `exported`).
  static Model build(const ModelFile& file);
  static const std::shared_ptr<const Network>& of(const Model& model) { return model.network_; }

  /// `requested` levels, or all for 0. Throws if the model has fewer.
  int64_t level_count(int64_t requested) const;
  /// Throws, naming the step and level, unless `tokens` is whole steps of ids in range.
  void check_tokens(std::span<const int32_t> tokens, int64_t level_count) const;
};

}  // namespace kinetok
