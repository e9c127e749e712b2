#pragma once

#include "train/architecture.h"
#include "train/window_source.h"

/// What a training run measures on its data before the first step. Every rank gets the same.
namespace kinetok::train {

/// The mean of the representation's leverage over real frames, in normalised units.
FeatureMetric measure_metric(const data::FeatureSet& features, const WindowSource& source, const Config& config);

/// It keeps references to its arguments.
FitData fit_data(const data::FeatureSet& features, const WindowSource& source, const Config& config,
                 const FeatureMetric& metric);

/// The directions in which corrections are coded (see `Network::correction_basis`). Empty if the chart has its own, or
/// too many coordinates.
Array<float> fit_correction_basis(const data::FeatureSet& features, const WindowSource& source);

}  // namespace kinetok::train
