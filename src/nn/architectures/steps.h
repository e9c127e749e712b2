#pragma once

#include "nn/architectures/architecture.h"

/// What the strided and the lapped architecture share: how long a step is, how wide, and how it meets the next.
namespace kinetok::nn {

struct StepShape {
  int64_t stride = 1;
  OverlapAdd join;              // with no fade if steps do not overlap
  std::vector<int64_t> hidden;  // the part of each channel at the frame rate
  std::vector<int64_t> latent;  // and of each latent value
};

/// `fade_ramp`, at most a half, is the share of the overlap over which the fade speeds up, and again slows down.
StepShape step_shape(const Config& config, const FeatureShape& features, double fade_ramp);

/// Channels for each part, in proportion to its levels: `body_width` for the body.
std::vector<int64_t> channels_by_part(const Config& config, const FeatureShape& features, int64_t body_width);

/// The layers that turn a step into its frames, with `hidden` channels: "up", and the overlap if there is one.
std::vector<ConvLayer> layers_to_frames(const StepShape& shape);

}  // namespace kinetok::nn
