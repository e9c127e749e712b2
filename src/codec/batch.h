#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/thread_pool.h"
#include "clips/finder.h"
#include "codec/engine.h"
#include "codec/tokenizer.h"

namespace kinetok {

/// One input of a command, and what became of it.
struct Job {
  FoundFile input;
  fs::path output;
  std::string error;  // names the file; empty while all is well
  std::vector<Warning> warnings;
  int64_t frames = 0;  // of the clip, at its own rate
  double seconds = 0;
  Shape token_shape;
  int64_t bytes = 0;      // of the output
  bool streamed = false;  // done already, without being held whole

  bool pending() const { return error.empty() && !streamed; }
};

/// What a batch runs on.
struct Workers {
  const Tokenizer& tokenizer;
  Engine& engine;
  int threads = 0;

  /// For work that waits for the disk after each file. Unless the user set a number, more threads keep the CPUs busy.
  int writing_threads() const { return threads > 0 ? threads : thread_count(0) + 6; }
};

std::vector<Job> make_jobs(std::vector<FoundFile> inputs);

/// Whether `output` names one file, and not a folder to mirror the inputs in.
bool is_file_output(const fs::path& output, const std::vector<std::string>& extensions);

/// Gives each job its name under `folder`.
void mirror_outputs(std::span<Job> jobs, const fs::path& folder, const std::string& extension);

/// Throws if two jobs have one output, or if an output is one of the inputs.
void check_outputs(std::span<const Job> jobs);

/// Calls `work` on consecutive groups of jobs, each small enough to hold in memory. `expansion` is roughly how many
/// bytes of memory one byte of input becomes.
void for_each_group(std::span<Job> jobs, int64_t expansion, const std::function<void(std::span<Job>)>& work);

/// Calls `work(index)` in parallel for each pending job. An error stops that job alone.
void for_each_job(std::span<Job> jobs, int threads, const std::function<void(size_t)>& work);

/// A clip on its way through the network.
struct InFlight {
  Clip source;  // if it was asked for, or `max_error` needs it
  Extracted extracted;
  Tokens tokens;
  Array<float> decoded;
};

/// Reads and encodes one group of jobs. Bare tokens leave calibration frames out.
std::vector<InFlight> tokenize(const Workers& workers, std::span<Job> jobs, const EncodeOptions& options, bool bare,
                               bool keep_sources = false);
/// Bare tokens of one clip in memory, as `Codec::encode_array` describes it.
InFlight tokenize_array(const Workers& workers, Array<float> values, const EncodeOptions& options);
/// Fills in `decoded` for every clip that has tokens.
void decode_in_flight(const Workers& workers, std::span<InFlight> clips, bool normalized);
Ktk make_ktk(const Tokenizer& tokenizer, const InFlight& clip, const EncodeOptions& options);

/// Each output's extension chooses between `.ktk` and `.npy`.
void encode_files(const Workers& workers, std::span<Job> jobs, const EncodeOptions& options);
/// Gives the output of each `.ktk` file that records its source's extension that extension.
void use_source_extensions(std::span<Job> jobs);
void decode_files(const Workers& workers, std::span<Job> jobs, const DecodeOptions& options);
/// `tokens` is [steps, levels] or [batch, steps, levels].
void decode_tokens(const Workers& workers, const Tokens& tokens, const fs::path& output, const DecodeOptions& options);

/// `tokens` is [steps, levels].
Array<float> decode_to_array(const Workers& workers, const Tokens& tokens, const DecodeOptions& options);

/// Writes `manifest.jsonl` in `folder`: one line for each job that succeeded.
void write_manifest(const Tokenizer& tokenizer, std::span<const Job> jobs, const fs::path& folder);

}  // namespace kinetok
