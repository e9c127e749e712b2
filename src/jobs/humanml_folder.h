#pragma once

#include "jobs/plan.h"

namespace kinetok {

/// Writes the request's output as HumanML3D's loaders expect it: features and joints, each with a mirrored copy,
/// captions, statistics and split lists. `joints_of` gives a job's clip as `to_humanml_joints` does.
void write_humanml_folder(std::span<Job> jobs, const Request& request, const OutputGuard& guard, int threads,
                          const std::function<Clip(const Job&)>& joints_of);

}  // namespace kinetok
