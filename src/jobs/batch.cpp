#include "jobs/batch.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/hash.h"
#include "base/json.h"
#include "base/thread_pool.h"

namespace kinetok {
namespace {

fs::path resolved(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

[[noreturn]] void refuse_to_overwrite(const fs::path& output) {
  fail(output, ": writing it would overwrite an input; choose another output");
}

}  // namespace

std::vector<Job> make_jobs(std::vector<FoundFile> inputs) {
  std::vector<Job> jobs;
  jobs.reserve(inputs.size());
  for (FoundFile& input : inputs) jobs.push_back({std::move(input)});
  return jobs;
}

void check_output(const fs::path& input, const fs::path& output) {
  if (resolved(written_path(output)) == resolved(input)) refuse_to_overwrite(output);
}

void check_outputs(std::span<const Job> jobs) {
  std::set<fs::path> inputs;
  for (const Job& job : jobs) inputs.insert(resolved(job.input.path));
  std::map<fs::path, const Job*> outputs;
  for (const Job& job : jobs) {
    const auto [place, added] = outputs.emplace(resolved(written_path(job.output)), &job);
    if (inputs.contains(place->first)) refuse_to_overwrite(job.output);
    if (!added) {
      fail(job.output, ": both ", place->second->input.path, " and ", job.input.path,
           " would be written there; name their common parent folder, or run them separately");
    }
  }
}

void for_each_group(std::span<Job> jobs, int64_t expansion, const std::function<void(std::span<Job>)>& work) {
  constexpr size_t kMostJobs = 256;
  constexpr uintmax_t kMostBytes = 256 << 20;
  while (!jobs.empty()) {
    size_t count = 0;
    for (uintmax_t bytes = 0; count < std::min(jobs.size(), kMostJobs) && bytes < kMostBytes; ++count) {
      std::error_code error;
      const uintmax_t size = fs::file_size(jobs[count].input.path, error);
      // A folder of frames has no size, and fills a group.
      bytes += error ? kMostBytes : size * expansion;
    }
    work(jobs.first(count));
    jobs = jobs.subspan(count);
  }
}

void for_each_job(std::span<Job> jobs, int threads, const std::function<void(size_t)>& work) {
  ThreadPool(threads).run(std::ssize(jobs), 1, [&](int64_t index, int64_t /*end*/) {
    Job& job = jobs[index];
    if (!job.pending()) return;
    try {
      in_file(job.input.path, [&] { work(index); });
    } catch (const Error& error) {
      job.error = error.what();
    }
  });
}

int writing_threads(int threads) {
  constexpr int kWaitingForDisk = 6;
  return threads > 0 ? threads : thread_count(0) + kWaitingForDisk;
}

void write_manifest(const Tokenizer& tokenizer, std::span<const Job> jobs, const fs::path& folder) {
  const ModelInfo& info = tokenizer.model.info();
  std::string lines;
  for (const Job& job : jobs) {
    if (!job.error.empty()) continue;
    const int64_t levels = job.totals.token_shape.back();
    const Json line{{"source", job.input.path.string()},
                    {"output", written_path(job.output).lexically_relative(folder).string()},
                    {"split", job.input.split.empty() ? Json() : Json(job.input.split)},
                    {"frames", job.totals.frames},
                    {"steps", job.totals.token_shape[job.totals.token_shape.size() - 2]},
                    {"model_hash", hash_text(info.hash)},
                    {"codes_per_level", std::vector(info.codes.begin(), info.codes.begin() + levels)},
                    {"steps_per_second", tokenizer.steps_per_second()},
                    {"tokens_per_second", tokenizer.steps_per_second() * static_cast<double>(levels)}};
    lines += json_text(line) + "\n";
  }
  if (!lines.empty()) write_file(folder / "manifest.jsonl", lines);
}

}  // namespace kinetok
