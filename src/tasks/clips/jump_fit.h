#pragma once

#include "config/config.h"
#include "feature_cache/feature_set.h"
#include "graph/jumps.h"

namespace kinetok::clips {

/// Jump tokens for the stepped channels of actions. Empty if there are none, or no room for their ids. A run that goes
/// on from `earlier` keeps that model's.
std::optional<JumpCodes> choose_jumps(const Config& config, const FeatureSet& features, const ModelFile* earlier);

/// Leaves in `frames`, [frames, features] and not normalised, what the network sees of each whole step.
void remove_jumps(const JumpCodes& jumps, std::span<const float> scale, std::span<float> frames);

}  // namespace kinetok::clips
