#pragma once

#include "train/architecture.h"
#include "train/window_source.h"

/// What a training run measures on its data before the first step. Every rank gets the same.
namespace kinetok::train {

/// The mean of the representation's leverage over real frames, in normalised units.
FeatureMetric measure_metric(const data::FeatureSet& features, const WindowSource& source, const Config& config);

/// Augmented and normalised windows to fit a network to, [N, length, features].
torch::Tensor sample_windows(const data::FeatureSet& features, const WindowSource& source, const Config& config,
                             int64_t length);

/// The directions in which corrections are coded (see `Network::correction_basis`). Empty if the chart has its own, or
/// too many coordinates.
Array<float> fit_correction_basis(const data::FeatureSet& features, const WindowSource& source);

}  // namespace kinetok::train
