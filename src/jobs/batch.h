#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "clips/finder.h"
#include "codec/tokenizer.h"

namespace kinetok {

/// What one input came to.
struct Totals {
  int64_t frames = 0;  // of the clip, at its own rate
  Shape token_shape;
  int64_t bytes = 0;  // of a file of tokens that was written
};

/// One input of a command, and what became of it.
struct Job {
  FoundFile input;
  fs::path output;
  std::string error;  // names the file; empty while all is well
  std::vector<Warning> warnings;
  Totals totals;
  bool streamed = false;  // done already, without being held whole

  bool pending() const { return error.empty() && !streamed; }
};

std::vector<Job> make_jobs(std::vector<FoundFile> inputs);

/// Throws if the output is the input.
void check_output(const fs::path& input, const fs::path& output);
/// Throws if two jobs have one output, or if an output is one of the inputs.
void check_outputs(std::span<const Job> jobs);

/// Calls `work` on consecutive groups of jobs, each small enough to hold in memory. `expansion` is roughly how many
/// bytes of memory one byte of input becomes.
void for_each_group(std::span<Job> jobs, int64_t expansion, const std::function<void(std::span<Job>)>& work);

/// Calls `work(index)` in parallel for each pending job. An error stops that job alone.
void for_each_job(std::span<Job> jobs, int threads, const std::function<void(size_t)>& work);

/// For work that waits for the disk after each file. Unless the user set `threads`, more keep the CPUs busy.
int writing_threads(int threads);

/// Writes `manifest.jsonl` in `folder`: one line for each job that succeeded.
void write_manifest(const Tokenizer& tokenizer, std::span<const Job> jobs, const fs::path& folder);

}  // namespace kinetok
