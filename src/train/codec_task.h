#pragma once

#include "data/feature_cache.h"
#include "train/config.h"
#include "train/task.h"

namespace kinetok::train {

/// Learning to reconstruct windows of feature frames. If the caller is about to load the weights of `earlier`, nothing
/// is fitted to the data.
std::unique_ptr<Task> make_codec_task(const Config& config, std::shared_ptr<const data::FeatureSet> features,
                                      const dist::Group& group, torch::Device device,
                                      const ModelFile* earlier = nullptr, const Notes& notes = {});

}  // namespace kinetok::train
