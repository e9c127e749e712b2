#pragma once

#include <optional>

#include "train/config.h"
#include "train/run_log.h"
#include "train/task.h"

namespace kinetok::train {

/// Trains any task to the end of its schedule, or until SIGINT or SIGTERM: logs, validates and saves. `checkpoint` is
/// what to resume from. Returns one line on the outcome.
std::string train_task(const Config& config, Task& task, const std::optional<ModelFile>& checkpoint, dist::Group& group,
                       torch::Device device, RunLog& log);

}  // namespace kinetok::train
