#pragma once

#include <functional>

#include "base/json.h"
#include "files/file.h"

namespace kinetok {

constexpr const char* kMetricsFile = "metrics.jsonl";

/// Visits the records of a run's metrics that have a step and a split. A kill can leave a line that has neither.
void for_each_record(const fs::path& metrics, const std::function<void(const Json&)>& visit);

/// The perplexity of each level in a training record.
std::vector<double> perplexities(const Json& record);

/// Under "charts", for each metric, its lines of at most 500 [step, value] points; and the run's first "warnings".
Json training_curves(const fs::path& metrics);

}  // namespace kinetok
