#include <algorithm>

#include "base/fail.h"
#include "clips/formats/array_file.h"
#include "codec/batch.h"
#include "codec/bounded.h"
#include "codec/segments.h"
#include "formats/npy.h"
#include "runtime/network.h"

namespace kinetok {
namespace {

void note_clip(const Extracted& extracted, Job& job) {
  job.warnings = extracted.warnings;
  job.frames = extracted.framing.frames();
  job.seconds = extracted.framing.seconds();
}

void drop_calibration(Extracted& clip) {
  if (clip.calibration == 0) return;
  clip.frames = clip.frames.slice(clip.calibration, clip.frames.rows());
  clip.warnings.push_back(
      {Warning::Kind::kCalibrationPose,
       concat("left out a calibration pose of ", count_text(clip.framing.segments.front(), "frame"))});
}

void check_bound(const Tokenizer& tokenizer, const EncodeOptions& options, bool bare) {
  if (options.max_error == 0) return;
  if (!std::isfinite(options.max_error) || options.max_error < 0)
    fail_usage("expected a positive --max_error, found ", options.max_error);
  if (bare || options.normalized)
    fail_usage("--max_error needs a .ktk file, made from clips and not with --normalized");
  if (const std::string& refusal = tokenizer.representation.corrections.refusal; !refusal.empty()) fail_usage(refusal);
}

/// Encodes a long `.npy` file piece by piece, so that only its tokens are held. Empty for any other input.
std::optional<InFlight> tokenize_in_pieces(const Workers& workers, Job& job, const EncodeOptions& options) {
  constexpr int64_t kPieceValues = 1 << 17;
  const auto* arrays = workers.tokenizer.representation.layout_if<ArrayLayout>();
  if (arrays == nullptr || options.max_error > 0 || !workers.engine.is_runtime() ||
      extension_of(job.input.path) != ".npy")
    return std::nullopt;
  FrameReader reader(job.input.path);
  if (!reader.can_read() || element_count(reader.shape()) <= kPieceValues || arrays->batch_size(reader.shape()) > 0) {
    return std::nullopt;
  }
  const int64_t piece = std::max<int64_t>(1, kPieceValues / arrays->width() / arrays->frame_step) * arrays->frame_step;
  Encoder encoder(workers.tokenizer.model, {options.levels, workers.threads, options.normalized, options.beam});
  std::vector<int32_t> tokens;
  const auto keep = [&](std::span<const int32_t> part) { tokens.insert(tokens.end(), part.begin(), part.end()); };
  InFlight clip;
  while (!reader.done()) {
    clip.extracted = workers.tokenizer.extract(reader.read(piece), options.normalized);
    keep(encoder.push(clip.extracted.frames.values()));
  }
  keep(encoder.flush());
  const int64_t steps = std::ssize(tokens) / encoder.levels();
  clip.tokens = {{steps, encoder.levels()}, std::move(tokens)};
  clip.extracted.framing.segments = {reader.shape().front()};
  note_clip(clip.extracted, job);
  job.token_shape = clip.tokens.shape();
  return clip;
}

}  // namespace

std::vector<InFlight> tokenize(const Workers& workers, std::span<Job> jobs, const EncodeOptions& options, bool bare,
                               bool keep_sources) {
  check_bound(workers.tokenizer, options, bare);
  const int64_t levels = Network::of(workers.tokenizer.model)->level_count(options.levels);
  std::vector<InFlight> results(jobs.size());

  for_each_job(jobs, workers.threads, [&](size_t i) {
    Clip clip =
        read_clip(jobs[i].input.path, {options.key, workers.tokenizer.representation.source.key, jobs[i].input.clip});
    Extracted& extracted = results[i].extracted = workers.tokenizer.extract(clip, options.normalized);
    if (bare) drop_calibration(extracted);
    if (options.max_error > 0)
      std::erase_if(extracted.warnings,
                    [](const Warning& warning) { return warning.kind == Warning::Kind::kUnrepresentedMotion; });
    note_clip(extracted, jobs[i]);
    if (keep_sources || options.max_error > 0) results[i].source = std::move(clip);
  });

  std::vector<SegmentedFrames> frames;
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (!jobs[i].pending()) continue;
    const Extracted& clip = results[i].extracted;
    // Bare tokens cannot say where a jump is, so they are one stream.
    frames.push_back({&clip.frames, bare && !clip.framing.container.batched
                                        ? std::vector{clip.frames.rows()}
                                        : workers.tokenizer.representation.features->feature_counts(clip.framing)});
  }
  std::vector<Tokens> tokens =
      encode_segments(workers.engine, frames, {levels, workers.threads, options.normalized, options.beam});
  for (size_t i = 0, next = 0; i < jobs.size(); ++i) {
    if (!jobs[i].pending()) continue;
    Tokens& own = results[i].tokens = std::move(tokens[next++]);
    const Framing& framing = results[i].extracted.framing;
    if (const int64_t items = std::ssize(framing.segments); bare && framing.container.batched)
      own.reshape({items, own.rows() / items, levels});
    jobs[i].token_shape = own.shape();
  }
  return results;
}

InFlight tokenize_array(const Workers& workers, Array<float> values, const EncodeOptions& options) {
  const Tokenizer& tokenizer = workers.tokenizer;
  check_bound(tokenizer, options, /*bare=*/true);
  check_frames(values);
  Clip clip = options.normalized
                  ? Clip{}
                  : tokenizer.representation.features->blank({{1}, 1 / tokenizer.representation.features->fps()});
  if ((clip.is<Skeleton>() || clip.is<AxisAnglePoses>()) &&
      values.shape() != Shape{values.rows(), clip.values.row_size()})
    fail("expected poses of shape [frames, ", clip.values.row_size(), "], found ", shape_text(values.shape()));
  clip.values = std::move(values);
  InFlight done{.extracted = tokenizer.extract(clip, options.normalized)};
  if (done.extracted.framing.container.batched)
    fail("expected one clip, found a batch of shape ", shape_text(clip.values.shape()));
  drop_calibration(done.extracted);
  const StreamOptions stream{options.levels, workers.threads, options.normalized, options.beam};
  done.tokens = std::move(workers.engine.encode({&done.extracted.frames}, stream).front());
  return done;
}

void decode_in_flight(const Workers& workers, std::span<InFlight> clips, bool normalized) {
  std::vector<SegmentedTokens> tokens;
  for (const InFlight& clip : clips) {
    if (clip.tokens.size() > 0) tokens.push_back({&clip.tokens, &clip.extracted.framing});
  }
  std::vector<Array<float>> decoded =
      decode_segments(workers.tokenizer, workers.engine, tokens, {0, workers.threads, normalized});
  size_t next = 0;
  for (InFlight& clip : clips) {
    if (clip.tokens.size() > 0) clip.decoded = std::move(decoded[next++]);
  }
}

Ktk make_ktk(const Tokenizer& tokenizer, const InFlight& clip, const EncodeOptions& options) {
  if (options.max_error > 0)
    return encode_bounded(tokenizer, clip.source, clip.extracted.framing, clip.tokens, options.max_error);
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
  const auto write = [&](const InFlight& clip, Job& job) {
    std::string bytes;
    if (bare) {
      bytes = npy_bytes(clip.tokens);
    } else {
      const Ktk ktk = make_ktk(workers.tokenizer, clip, options);
      bytes = ktk_bytes(ktk);
      job.token_shape = {clip.tokens.rows(), ktk.tokens.size() / clip.tokens.rows()};
    }
    write_file(job.output, bytes);
    job.bytes = std::ssize(bytes);
  };
  const Workers for_one{workers.tokenizer, workers.engine, jobs.size() > 1 ? 1 : workers.threads};
  for_each_job(jobs, workers.threads, [&](size_t i) {
    if (const std::optional<InFlight> clip = tokenize_in_pieces(for_one, jobs[i], options)) {
      write(*clip, jobs[i]);
      jobs[i].streamed = true;
    }
  });
  for_each_group(jobs, 4, [&](std::span<Job> group) {
    std::vector<InFlight> clips = tokenize(workers, group, options, bare);
    const auto has_root = [](const InFlight& clip) { return !clip.extracted.root.empty(); };
    if (!bare && options.max_error == 0 && std::ranges::any_of(clips, has_root))
      decode_in_flight(workers, clips, false);
    for_each_job(group, options.max_error > 0 ? workers.threads : workers.writing_threads(),
                 [&](size_t i) { write(clips[i], group[i]); });
  });
}

}  // namespace kinetok
