#pragma once

#include "data/feature_cache.h"
#include "train/config.h"
#include "train/task.h"

namespace kinetok::train {

/// Learning to reconstruct windows of feature frames. `features` must outlive the task.
std::unique_ptr<Task> make_codec_task(const Config& config, const data::FeatureSet& features, const dist::Group& group,
                                      torch::Device device);

}  // namespace kinetok::train
