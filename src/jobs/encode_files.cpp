#include "jobs/encode_files.h"

#include <algorithm>

#include "base/fail.h"
#include "clips/formats/array_file.h"
#include "formats/npy.h"

namespace kinetok {
namespace {

TokenForm form_of(const fs::path& output) {
  const std::string format = extension_of(output);
  if (format != ".ktk" && format != ".npy") fail_usage(output, ": expected a name that ends in .ktk or .npy");
  return format == ".npy" ? TokenForm::kBare : TokenForm::kKtk;
}

Clip read_input(const Tokenizer& tokenizer, const FoundFile& input, const EncodeOptions& options) {
  return read_clip(input.path, {options.key, tokenizer.representation.source.key,
                                input.clip.empty() ? options.animation : input.clip});
}

/// Encodes a long `.npy` file piece by piece, so that only its tokens are held. Empty for any other input.
std::optional<InFlight> encode_in_pieces(const Workers& workers, const fs::path& input, const EncodeOptions& options) {
  constexpr int64_t kPieceValues = 1 << 17;
  const auto* arrays = workers.tokenizer.representation.layout_if<ArrayLayout>();
  if (arrays == nullptr || options.max_error > 0 || !workers.engine.is_runtime() || extension_of(input) != ".npy")
    return std::nullopt;
  FrameReader reader(input);
  if (!reader.can_read() || element_count(reader.shape()) <= kPieceValues || arrays->batch_size(reader.shape()) > 0) {
    return std::nullopt;
  }
  const int64_t piece = std::max<int64_t>(1, kPieceValues / arrays->width() / arrays->frame_step) * arrays->frame_step;
  Encoder encoder(workers.tokenizer.model, {options.levels, workers.threads, options.normalized, options.beam});
  std::vector<int32_t> tokens;
  const auto keep = [&](std::span<const int32_t> part) { tokens.insert(tokens.end(), part.begin(), part.end()); };
  InFlight clip;
  while (!reader.done()) {
    std::vector<Warning> earlier = std::move(clip.extracted.warnings);
    clip.extracted = workers.tokenizer.extract(reader.read(piece), options.normalized);
    if (!earlier.empty()) clip.extracted.warnings = std::move(earlier);
    keep(encoder.push(clip.extracted.frames.values()));
  }
  keep(encoder.flush());
  const int64_t steps = std::ssize(tokens) / encoder.levels();
  clip.tokens = {{steps, encoder.levels()}, std::move(tokens)};
  clip.extracted.framing.segments = {reader.shape().front()};
  return clip;
}

/// A root track is coded against what the decoder makes of the tokens.
void decode_for_root_tracks(const Workers& workers, std::span<InFlight> clips, const EncodeOptions& options,
                            TokenForm form) {
  const auto has_root = [](const InFlight& clip) { return !clip.extracted.root.empty(); };
  if (form == TokenForm::kKtk && options.max_error == 0 && std::ranges::any_of(clips, has_root))
    decode_in_flight(workers, clips);
}

Written write_tokens(const Tokenizer& tokenizer, const InFlight& clip, const fs::path& output,
                     const EncodeOptions& options) {
  const Shape& shape = clip.tokens.shape();
  Written written{output, clip.extracted.framing.frames(), shape[shape.size() - 2], shape.back()};
  std::string bytes;
  if (form_of(output) == TokenForm::kBare) {
    bytes = npy_bytes(clip.tokens);
  } else {
    const Ktk ktk = make_ktk(tokenizer, clip, options);
    bytes = ktk_bytes(ktk);
    written.levels = ktk.tokens.size() / clip.tokens.rows();
  }
  write_file(output, bytes);
  written.bytes = std::ssize(bytes);
  return written;
}

}  // namespace

InFlight tokenize_file(const Workers& workers, const FoundFile& input, const EncodeOptions& options, TokenForm form,
                       bool keep_source) {
  const Tokenizer& tokenizer = workers.tokenizer;
  check_options(tokenizer, options, form);
  InFlight clip = in_file(input.path, [&] {
    return prepare(tokenizer, read_input(tokenizer, input, options), options, form, keep_source);
  });
  encode_in_flight(workers, {&clip, 1}, options, form);
  return clip;
}

std::vector<InFlight> tokenize_files(const Workers& workers, std::span<Job> jobs, const EncodeOptions& options,
                                     TokenForm form, bool keep_sources) {
  const Tokenizer& tokenizer = workers.tokenizer;
  check_options(tokenizer, options, form);
  std::vector<InFlight> clips(jobs.size());
  for_each_job(jobs, workers.threads, [&](size_t i) {
    clips[i] = prepare(tokenizer, read_input(tokenizer, jobs[i].input, options), options, form, keep_sources);
    jobs[i].warnings = clips[i].extracted.warnings;
  });
  encode_in_flight(workers, clips, options, form);
  return clips;
}

std::vector<Warning> encode_file(const Workers& workers, const fs::path& input, const fs::path& output,
                                 const EncodeOptions& options) {
  const TokenForm form = form_of(output);
  guard_for(workers.tokenizer, make_jobs({{input}}), options.force).check_for_tokens(output);
  std::optional<InFlight> clip = in_file(input, [&] { return encode_in_pieces(workers, input, options); });
  if (!clip) clip = tokenize_file(workers, {input}, options, form);
  decode_for_root_tracks(workers, {&*clip, 1}, options, form);
  in_file(input, [&] { write_tokens(workers.tokenizer, *clip, output, options); });
  return std::move(clip->extracted.warnings);
}

void encode_files(const Workers& workers, std::span<Job> jobs, const EncodeOptions& options) {
  constexpr int64_t kMemoryPerInputByte = 4;
  if (jobs.empty()) return;
  const TokenForm form = form_of(jobs.front().output);
  const OutputGuard guard = guard_for(workers.tokenizer, jobs, options.force);
  for (const Job& job : jobs) guard.check_for_tokens(job.output);
  check_outputs(jobs, [](const Job& job) { return std::vector{job.output}; });
  const Workers for_one{workers.tokenizer, workers.engine, jobs.size() > 1 ? 1 : workers.threads};
  for_each_job(jobs, workers.threads, [&](size_t i) {
    if (const std::optional<InFlight> clip = encode_in_pieces(for_one, jobs[i].input.path, options)) {
      jobs[i].written = {write_tokens(workers.tokenizer, *clip, jobs[i].output, options)};
      jobs[i].warnings = clip->extracted.warnings;
      jobs[i].streamed = true;
    }
  });
  for_each_group(jobs, kMemoryPerInputByte, [&](std::span<Job> group) {
    std::vector<InFlight> clips = tokenize_files(workers, group, options, form);
    decode_for_root_tracks(workers, clips, options, form);
    for_each_job(group, options.max_error > 0 ? workers.threads : writing_threads(workers.threads), [&](size_t i) {
      group[i].written = {write_tokens(workers.tokenizer, clips[i], group[i].output, options)};
    });
  });
}

}  // namespace kinetok
