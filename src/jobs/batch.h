#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "codec/tokenizer.h"
#include "corpus/finder.h"
#include "files/output_guard.h"

namespace kinetok {

/// One file of tokens or one clip, on the disk.
struct Written {
  fs::path path;
  int64_t frames = 0;  // of the clip, at its own rate
  int64_t steps = 0;
  int64_t levels = 0;
  int64_t bytes = 0;  // of a file of tokens
  uint64_t model_hash = 0;
};

/// One input of a command, and what became of it.
struct Job {
  FoundFile input;
  fs::path output;
  std::string error;  // names the file; empty while all is well
  std::vector<Warning> warnings;
  std::vector<Written> written;
};

std::vector<Job> make_jobs(std::vector<FoundFile> inputs);

/// Throws if two jobs would write one file. `outputs_of` gives those of a job.
void check_outputs(std::span<const Job> jobs, const std::function<std::vector<fs::path>(const Job&)>& outputs_of);
/// The jobs' input files, after `others`.
std::vector<fs::path> input_paths(std::span<const Job> jobs, std::vector<fs::path> others = {});

/// `OutputGuard::check` and `OutputGuard::write` for a clip, which as a mesh sequence is a folder of files.
void check_clip_output(const OutputGuard& guard, const fs::path& output);
void write_clip_output(const OutputGuard& guard, const fs::path& output, const Clip& clip);

/// Calls `work` on consecutive groups of jobs, each small enough to hold in memory. `expansion` is roughly how many
/// bytes of memory one byte of input becomes.
void for_each_group(std::span<Job> jobs, int64_t expansion, const std::function<void(std::span<Job>)>& work);

/// Calls `work(index)` in parallel for each job that has no error yet. An error stops that job alone, but an
/// `OutputError` stops them all and is thrown.
void for_each_job(std::span<Job> jobs, int threads, const std::function<void(size_t)>& work);

/// For work that waits for the disk after each file. Unless the user set `threads`, more keep the CPUs busy.
int writing_threads(int threads);

}  // namespace kinetok
