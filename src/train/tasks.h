#pragma once

#include <optional>

#include "train/config.h"
#include "train/run_log.h"
#include "train/task.h"

namespace kinetok::train {

/// What a task is made from. All of it outlives the task.
struct TaskInputs {
  Config& config;                              // the task fills in the keys that its data decides
  const std::optional<ModelFile>& checkpoint;  // that the run resumes from; the loop restores its tensors
  const dist::Group& group;
  torch::Device device;
  RunLog& log;
};

/// Each reads its data, and builds its model from LibTorch's seeded generator or from `resume_pth`.
std::unique_ptr<Task> make_codec_task(const TaskInputs& inputs);
std::unique_ptr<Task> make_mask_task(const TaskInputs& inputs);
std::unique_ptr<Task> make_lift_task(const TaskInputs& inputs);

}  // namespace kinetok::train
