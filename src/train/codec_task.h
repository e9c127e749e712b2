#pragma once

#include "data/feature_cache.h"
#include "train/config.h"
#include "train/task.h"

namespace kinetok::train {

/// Learning to reconstruct windows of feature frames.
std::unique_ptr<Task> make_codec_task(const Config& config, std::shared_ptr<const data::FeatureSet> features,
                                      const dist::Group& group, torch::Device device);

}  // namespace kinetok::train
