#pragma once

#include <map>
#include <optional>
#include <string>

#include "config/config.h"
#include "files/file.h"
#include "graph/model_file.h"
#include "kinetok/dist/group.h"

namespace kinetok::train {

/// The last checkpoint in `folder`, if any. Rank 0 reads and broadcasts it, so nodes need no shared disk.
std::optional<ModelFile> read_checkpoint(const fs::path& folder, dist::Group& group, at::Device device);

/// The keys that a model records: all but the local ones, which hold the user's paths.
Json portable_config(const Config& config);

/// "key was A and is now B", for each key of `now` that differs in `before`.
std::vector<std::string> changed_keys(const Json& before, const Json& now);

/// Both checks throw, naming what changed, unless the run that wrote `checkpoint` can be resumed.
void check_same_model(const ModelFile& checkpoint, const Config& config);
void check_same_data(const ModelFile& checkpoint, const std::map<std::string, std::string>& fingerprints);

}  // namespace kinetok::train
