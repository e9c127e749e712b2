#pragma once

#include "base/json.h"
#include "files/file.h"

namespace kinetok::train {

/// A run's metrics as TensorBoard reads them. Each start of the run adds a file of its own.
class EventLog {
 public:
  /// `step` is the step that the run resumes from. Earlier files count only up to that step.
  EventLog(const fs::path& folder, int64_t step);

  /// `record` is a line of the metrics file.
  void add(const Json& record) const;

 private:
  fs::path file_;
};

}  // namespace kinetok::train
