#pragma once

#include <optional>

#include "train/run_log.h"
#include "train/task.h"

namespace kinetok::train {

struct TrainingOutcome {
  std::string line;
  bool finished = true;  // and not stopped by a signal
};

/// Trains any task to the end of its schedule, or until SIGINT or SIGTERM: logs, validates and saves. `checkpoint` is
/// what to resume from.
TrainingOutcome train_task(const Config& config, Task& task, const std::optional<ModelFile>& checkpoint,
                           dist::Group& group, torch::Device device, RunLog& log);

}  // namespace kinetok::train
