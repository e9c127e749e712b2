#include "train/run_folder.h"

#include <cerrno>
#include <fstream>

#include "runtime/model_file.h"

namespace kinetok::train {
namespace {

fs::path made(const fs::path& folder) {
  make_folder(folder);
  return folder;
}

std::string metrics_until(const fs::path& file, int64_t step) {
  std::ifstream in(file);
  std::string kept;
  for (std::string line; std::getline(in, line);) {
    const Json record = Json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (record.contains("step") && record["step"] <= step) kept += line + "\n";
  }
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
  for (const char* name : {kLastCheckpoint, kBestCheckpoint, kMetricsFile, kArgsFile})
    AtomicFile::remove_leftovers(folder / name);
  write_file(folder / kArgsFile, json_text(config, 2) + "\n");
  write_file(folder / kMetricsFile, metrics_until(folder / kMetricsFile, step));
}

void RunFolder::add_metrics(const Json& record) const {
  std::ofstream out(folder_ / kMetricsFile, std::ios::app);
  if (!(out << json_text(record) + "\n" << std::flush)) {
    fail(folder_ / kMetricsFile, ": cannot write: ", std::generic_category().message(errno));
  }
}

}  // namespace kinetok::train
