#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "base/json.h"
#include "kinetok/base/array.h"

/// What an encoder or a decoder does to frames [time, channels]. The runtime and `nn::run_operations` compute these.
namespace kinetok {

/// Frames of padding, dilation or stride.
constexpr int64_t kLongestReach = 4096;

/// A convolution over time, with what goes around it. Settings apply in the order in which they stand.
struct Convolution {
  std::string name;        // its tensors are name.weight and name.bias
  double input_slope = 1;  // of a leaky ReLU before it
  int64_t pad_left = 0;    // frames of zeros before the clip
  int64_t pad_right = 0;   // and after it, which is how far it looks ahead
  int64_t taps = 1;
  int64_t dilation = 1;
  int64_t stride = 1;
  double negative_slope = 1;  // of a leaky ReLU after it
  bool mute_padding = false;  // rows that see the opening padding become zero
  int64_t residual = 0;       // if not 0, it ends a block of so many operations, whose input is added to its output
  int64_t upsample = 1;       // frames that each output row is split into

  Array<float> weight;  // [outputs * upsample, inputs, taps]
  Array<float> bias;

  int64_t span() const { return (taps - 1) * dilation + 1; }
  /// The output rows that `frames` input frames, padding included, are enough for.
  int64_t rows_from(int64_t frames) const { return frames < span() ? 0 : (frames - span()) / stride + 1; }
  int64_t muted_rows() const { return mute_padding ? (pad_left + stride - 1) / stride : 0; }
};

/// Each frame so many times (nearest-neighbour upsampling).
struct Repeat {
  int64_t upsample = 1;
};

/// Each row holds `upsample` frames, with half the overlap more on each side. Where two rows meet, the later fades in.
/// Nothing fades at the ends of a clip.
struct OverlapAdd {
  int64_t upsample = 1;
  std::vector<float> fade;  // the later row's share of each frame of the overlap, which is even and at most `upsample`

  int64_t overlap() const { return std::ssize(fade); }
  int64_t row_frames() const { return upsample + overlap(); }
};

using Operation = std::variant<Convolution, Repeat, OverlapAdd>;

/// Makes one visitor of several lambdas, so that a new kind of operation is a compile error wherever it is not handled.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

/// Input frames for each output frame, and the reverse. One of the two is 1.
int64_t stride_of(const Operation& operation);
int64_t upsample_of(const Operation& operation);
/// The channels that leave it when `inputs` enter. It needs its weights.
int64_t outputs_of(const Operation& operation, int64_t inputs);
/// How many operations, up to this one, make the residual block that it ends; or 0.
int64_t residual_of(const Operation& operation);

/// The frames that have left `operations` when `frames` have entered, with or without the clip having ended.
int64_t frames_out(std::span<const Operation> operations, int64_t frames, bool ended);
/// The leading outputs that depend on where the clip starts.
int64_t warm_up_outputs(std::span<const Operation> operations);

}  // namespace kinetok
