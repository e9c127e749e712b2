#include "codec/encode.h"

#include "base/fail.h"
#include "codec/bounded.h"
#include "codec/segments.h"
#include "runtime/network.h"

namespace kinetok {

void check_options(const Tokenizer& tokenizer, const EncodeOptions& options, TokenForm form) {
  if (options.max_error != 0) {
    if (!std::isfinite(options.max_error) || options.max_error < 0)
      fail_usage("expected a positive --max_error, found ", options.max_error);
    if (form == TokenForm::kBare || options.normalized)
      fail_usage("--max_error needs a .ktk file, made from clips and not with --normalized");
    if (const std::string& refusal = tokenizer.representation.corrections.refusal; !refusal.empty())
      fail_usage(refusal);
  }
  Network::of(tokenizer.model)->level_count(options.levels);
}

InFlight prepare(const Tokenizer& tokenizer, Clip clip, const EncodeOptions& options, TokenForm form,
                 bool keep_source) {
  // Not in one initialiser: if `extract` threw there, GCC 14 would destroy the member before it twice.
  InFlight prepared;
  Extracted& own = prepared.extracted = tokenizer.extract(clip, options.normalized);
  if (form == TokenForm::kBare && own.calibration > 0) {
    own.frames = own.frames.slice(own.calibration, own.frames.rows());
    own.warnings.push_back(
        {Warning::Kind::kCalibrationPose,
         concat("left out a calibration pose of ", count_text(own.framing.segments.front(), "frame"))});
  }
  if (options.max_error > 0)
    std::erase_if(own.warnings,
                  [](const Warning& warning) { return warning.kind == Warning::Kind::kUnrepresentedMotion; });
  if (keep_source || options.max_error > 0) prepared.source = std::move(clip);
  return prepared;
}

void encode_in_flight(const Workers& workers, std::span<InFlight> clips, const EncodeOptions& options, TokenForm form) {
  const int64_t levels = Network::of(workers.tokenizer.model)->level_count(options.levels);
  const bool bare = form == TokenForm::kBare;
  std::vector<SegmentedFrames> frames;
  for (const InFlight& clip : clips) {
    const Extracted& own = clip.extracted;
    if (own.frames.size() == 0) continue;
    // Bare tokens cannot say where a jump is, so they are one stream.
    frames.push_back({&own.frames, bare && !own.framing.container.batched
                                       ? std::vector{own.frames.rows()}
                                       : workers.tokenizer.representation.features->feature_counts(own.framing)});
  }
  std::vector<Tokens> tokens =
      encode_segments(workers.engine, frames, {levels, workers.threads, options.normalized, options.beam});
  size_t next = 0;
  for (InFlight& clip : clips) {
    if (clip.extracted.frames.size() == 0) continue;
    clip.tokens = std::move(tokens[next++]);
    const Framing& framing = clip.extracted.framing;
    if (const int64_t items = std::ssize(framing.segments); bare && framing.container.batched)
      clip.tokens.reshape({items, clip.tokens.rows() / items, levels});
  }
}

void decode_in_flight(const Workers& workers, std::span<InFlight> clips) {
  std::vector<SegmentedTokens> tokens;
  for (const InFlight& clip : clips) {
    if (clip.tokens.size() > 0) tokens.push_back({&clip.tokens, &clip.extracted.framing});
  }
  std::vector<Array<float>> decoded = decode_segments(workers.tokenizer, workers.engine, tokens, {0, workers.threads});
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

void append_texts(const std::vector<Warning>& warnings, std::vector<std::string>* texts) {
  if (texts == nullptr) return;
  for (const Warning& warning : warnings) texts->push_back(warning.text);
}

}  // namespace kinetok
