#include "train/run_folder.h"

#include "files/model_paths.h"
#include "graph/model_file.h"

namespace kinetok::train {
namespace {

fs::path made(const fs::path& folder) {
  make_folder(folder);
  return folder;
}

std::string metrics_until(const fs::path& file, int64_t step) {
  std::string kept;
  for_each_record(file, [&](const Json& record) {
    if (record["step"] <= step) kept += json_text(record) + "\n";
  });
  return kept;
}

}  // namespace

void refuse_existing_run(const fs::path& folder) {
  for (const char* name : {kLastCheckpoint, kBestCheckpoint, kMetricsFile, kArgsFile}) {
    if (std::error_code ignored; fs::exists(folder / name, ignored)) {
      fail(folder, ": it already holds a run (", name, "); continue it with --resume, or choose another --out_dir");
    }
  }
}

RunFolder::RunFolder(const fs::path& folder, const Json& config, int64_t step)
    : folder_(made(folder)), lock_(folder / kLogFile) {
  if (!lock_.try_acquire()) fail(folder, ": another process is training in it");
  write_file(folder / kArgsFile, json_text(config, 2) + "\n");
  write_file(folder / kMetricsFile, metrics_until(folder / kMetricsFile, step));
  events_.emplace(folder, step);
}

void RunFolder::add_metrics(const Json& record) const {
  append_to_file(folder_ / kMetricsFile, json_text(record) + "\n");
  events_->add(record);
}

}  // namespace kinetok::train
