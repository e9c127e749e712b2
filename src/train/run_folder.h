#pragma once

#include "base/json.h"
#include "files/file.h"
#include "report/curves.h"
#include "train/event_log.h"

namespace kinetok::train {

constexpr const char* kArgsFile = "args.json";
constexpr const char* kLogFile = "run.log";
constexpr const char* kReportFile = "report.html";

/// Throws if `folder` already holds a run.
void refuse_existing_run(const fs::path& folder);

/// The folder of a run, held against other trainers. Only rank 0 has one.
class RunFolder {
 public:
  /// Makes the folder, and forgets whatever an interrupted run recorded after `step`.
  RunFolder(const fs::path& folder, const Json& config, int64_t step);

  fs::path operator/(const char* name) const { return folder_ / name; }
  /// To the metrics file and to TensorBoard's.
  void add_metrics(const Json& record) const;

 private:
  fs::path folder_;
  FileLock lock_;
  std::optional<EventLog> events_;  // begun once the lock is held
};

}  // namespace kinetok::train
