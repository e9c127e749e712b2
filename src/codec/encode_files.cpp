#include <algorithm>

#include "base/fail.h"
#include "codec/batch.h"
#include "formats/npy.h"
#include "runtime/network.h"

namespace kinetok {

std::vector<InFlight> tokenize(const Workers& workers, std::span<Job> jobs, const EncodeOptions& options, bool bare,
                               std::vector<Clip>* clips) {
  const int64_t levels = Network::of(workers.tokenizer.model)->level_count(options.levels);
  std::vector<InFlight> results(jobs.size());
  if (clips != nullptr) clips->resize(jobs.size());
  for_each_job(jobs, workers.threads, [&](size_t i) {
    Clip clip = read_clip(jobs[i].input.path);
    Extracted& extracted = results[i].extracted = workers.tokenizer.extract(clip, options.normalized);
    if (bare && extracted.calibration > 0) {
      extracted.frames = extracted.frames.slice(extracted.calibration, extracted.frames.rows());
      extracted.warnings.push_back(
          concat("left out a calibration pose of ", count_text(extracted.framing.segments.front(), "frame")));
    }
    jobs[i].warnings = extracted.warnings;
    jobs[i].frames = extracted.framing.frames();
    jobs[i].seconds = extracted.framing.seconds();
    if (clips != nullptr) (*clips)[i] = std::move(clip);
  });

  std::vector<const Array<float>*> frames;
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (jobs[i].error.empty()) frames.push_back(&results[i].extracted.frames);
  }
  std::vector<Tokens> tokens = workers.engine.encode(frames, {levels, workers.threads, options.normalized});
  for (size_t i = 0, next = 0; i < jobs.size(); ++i) {
    if (!jobs[i].error.empty()) continue;
    results[i].tokens = std::move(tokens[next++]);
    jobs[i].token_shape = results[i].tokens.shape();
  }
  return results;
}

void decode_in_flight(const Workers& workers, std::span<InFlight> clips, bool normalized) {
  std::vector<const Tokens*> tokens;
  for (const InFlight& clip : clips) {
    if (clip.tokens.size() > 0) tokens.push_back(&clip.tokens);
  }
  std::vector<Array<float>> decoded = workers.engine.decode(tokens, {0, workers.threads, normalized});
  size_t next = 0;
  for (InFlight& clip : clips) {
    if (clip.tokens.size() > 0) clip.decoded = std::move(decoded[next++]);
  }
}

Ktk make_ktk(const Tokenizer& tokenizer, const InFlight& clip, const EncodeOptions& options) {
  return {tokenizer.model.info().hash, clip.extracted.framing, clip.tokens,
          tokenizer.root_track(clip.extracted, clip.decoded, options.root_bits_per_second)};
}

void encode_files(const Workers& workers, std::span<Job> jobs, const EncodeOptions& options) {
  if (jobs.empty()) return;
  const std::string format = extension_of(jobs.front().output);
  if (format != ".ktk" && format != ".npy")
    fail_usage(jobs.front().output, ": expected a name that ends in .ktk or .npy");
  const bool bare = format == ".npy";
  check_outputs(jobs);
  for_each_group(jobs, 4, [&](std::span<Job> group) {
    std::vector<InFlight> clips = tokenize(workers, group, options, bare);
    const auto has_root = [](const InFlight& clip) { return !clip.extracted.root.empty(); };
    if (!bare && std::ranges::any_of(clips, has_root)) decode_in_flight(workers, clips, false);
    for_each_job(group, workers.threads, [&](size_t i) {
      const std::string bytes =
          bare ? npy_bytes(clips[i].tokens) : ktk_bytes(make_ktk(workers.tokenizer, clips[i], options));
      write_file(group[i].output, bytes);
      group[i].bytes = std::ssize(bytes);
    });
  });
}

}  // namespace kinetok
