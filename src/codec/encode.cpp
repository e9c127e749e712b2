#include "codec/encode.h"

#include "base/bytes.h"
#include "base/fail.h"
#include "bitstream/body_changes.h"
#include "clip_io/extra_arrays.h"
#include "codec/bounded.h"
#include "codec/segments.h"
#include "conversion/feature_sets.h"
#include "runtime/network.h"

namespace kinetok {

namespace {

/// A correction's time and memory grow faster than its clip, so a longer clip is corrected in pieces of at most this.
int64_t piece_frames(const Clip& clip) {
  constexpr int64_t kPieceValues = 1 << 20;
  constexpr int64_t kShortestPiece = 1024;
  constexpr int64_t kLongestPiece = 8192;
  return std::clamp(kPieceValues / clip.values.row_size(), kShortestPiece, kLongestPiece);
}

/// A root track's default bit rate. One that only refines a path takes a share of the tokens' rate, within these
/// limits.
constexpr double kDriftBitsPerSecond = 150;
constexpr double kLeastPathBitsPerSecond = 30;
constexpr double kPathShareOfTokens = 0.1;

/// Stores the body as its differences from the model's. The files of a model without a path stay
/// in the versions that the model's own release reads.
Ktk with_short_body(const Tokenizer& tokenizer, Ktk ktk) {
  if (!ktk.metadata.body || !Network::impl(tokenizer.model)->path) return ktk;
  ktk.body_changes = body_changes(tokenizer.pose_layout().body, *ktk.metadata.body).value_or("");
  if (!ktk.body_changes.empty()) ktk.metadata.body.reset();
  return ktk;
}

Ktk encode_bounded_pieces(const Tokenizer& tokenizer, const Clip& clip, const ClipMetadata& metadata,
                          const EncodeOptions& options) {
  const std::unique_ptr<Engine> engine = make_cpu_engine(tokenizer.model);
  const int64_t frames = clip.values.rows();
  const int64_t count = (frames + piece_frames(clip) - 1) / piece_frames(clip);
  ByteWriter pieces;
  for (int64_t i = 0; i < count; ++i) {
    EncodeState piece =
        prepare(tokenizer, clip.slice(frames * i / count, frames * (i + 1) / count), options, TokenForm::kKtk);
    remove_large_extras(piece.extracted.metadata.container);  // the whole file holds them once
    encode_prepared({tokenizer, *engine, 1}, {&piece, 1}, options, TokenForm::kKtk);
    const std::string bytes = ktk_bytes(with_short_body(
        tokenizer, encode_bounded(tokenizer, piece.source, piece.extracted.metadata, piece.tokens, options.max_error)));
    pieces.put_varint(bytes.size());
    pieces.put_bytes(bytes);
  }
  return {
      .model_hash = tokenizer.model.info().hash, .metadata = metadata, .correction = pieces.bytes(), .in_pieces = true};
}

}  // namespace

void check_options(const Tokenizer& tokenizer, const EncodeOptions& options, TokenForm form) {
  if (options.max_error != 0) {
    if (!std::isfinite(options.max_error) || options.max_error < 0)
      fail_usage("expected a positive --max_error, found ", options.max_error);
    if (form == TokenForm::kBare || options.normalized)
      fail_usage("--max_error needs a .ktk file, made from clips and not with --normalized");
    if (const std::string& refusal = tokenizer.representation.corrections.refusal; !refusal.empty())
      fail_usage(refusal);
  }
  Network::impl(tokenizer.model)->level_count(options.levels);
}

ConvertOptions conversion_for(const Tokenizer& tokenizer, const EncodeOptions& options) {
  ConvertOptions conversion{.joint_map = read_joint_map(options.joint_map)};
  if (!options.up_axis.empty()) conversion.up_axis = UpAxis::parse(options.up_axis);
  if (tokenizer.options.unit_mm > 0) conversion.unit_mm = tokenizer.options.unit_mm;
  return conversion;
}

EncodeState prepare(const Tokenizer& tokenizer, Clip clip, const EncodeOptions& options, TokenForm form,
                    bool keep_source, const FolderSurvey* folder) {
  ConvertOptions conversion = conversion_for(tokenizer, options);
  conversion.folder = folder;
  if (!options.normalized && !clip.rig) tokenizer.bind_other_rig(clip, conversion);
  if (!options.normalized && tokenizer.converts(clip)) {
    if (options.max_error > 0) fail("--max_error cannot hold through the conversion to the model's features");
    const bool is_motion_streamer = tokenizer.representation.layout_if<ArrayLayout>()->is_motion_streamer();
    clip = to_data_set_features(is_motion_streamer ? DataSetFormat::kMotionStreamer : DataSetFormat::kHumanMl3d,
                                std::move(clip), conversion)
               .features;
  }
  if (!options.normalized) tokenizer.check_statistics(clip.warnings);
  // Not in one initialiser: if `extract` threw there, GCC 14 would destroy the member before it twice.
  EncodeState prepared;
  Extracted& own = prepared.extracted = tokenizer.extract(clip, options.normalized);
  if (form == TokenForm::kBare && own.calibration > 0) {
    own.frames = own.frames.slice(own.calibration, own.frames.rows());
    own.warnings.push_back(
        {Warning::Kind::kCalibrationPose,
         concat("left out a calibration pose of ", count_text(own.metadata.segments.front(), "frame"))});
  }
  if (options.motion_only || form == TokenForm::kBare) remove_large_extras(own.metadata.container);
  if (const auto warning = large_extras_warning(own.metadata.container)) own.warnings.push_back(*warning);
  const auto doubt = std::ranges::find(own.warnings, Warning::Kind::kUnitInDoubt, &Warning::kind);
  if (options.max_error > 0 && doubt != own.warnings.end() && !tokenizer.representation.corrections.unit_given)
    fail("--max_error is in millimetres, and ", doubt->text, "; give --unit_mm");
  if (options.max_error > 0)
    std::erase_if(own.warnings,
                  [](const Warning& warning) { return warning.kind == Warning::Kind::kUnrepresentedMotion; });
  // Retargeting does not depend on the unit.
  if (clip.rig)
    std::erase_if(own.warnings, [](const Warning& warning) { return warning.kind == Warning::Kind::kUnitInDoubt; });
  if (keep_source || options.max_error > 0) prepared.source = std::move(clip);
  return prepared;
}

void encode_prepared(const Workers& workers, std::span<EncodeState> clips, const EncodeOptions& options,
                     TokenForm form) {
  const int64_t levels = Network::impl(workers.tokenizer.model)->level_count(options.levels);
  const bool bare = form == TokenForm::kBare;
  std::vector<SegmentedFrames> frames;
  for (const EncodeState& clip : clips) {
    const Extracted& own = clip.extracted;
    if (own.frames.size() == 0) continue;
    // Bare tokens cannot say where a jump is, so they are one stream.
    frames.push_back({&own.frames, bare && !own.metadata.container.batched
                                       ? std::vector{own.frames.rows()}
                                       : workers.tokenizer.representation.features->feature_counts(own.metadata)});
  }
  std::vector<Tokens> tokens =
      encode_segments(workers.engine, frames, {levels, workers.threads, options.normalized, options.beam});
  size_t next = 0;
  for (EncodeState& clip : clips) {
    if (clip.extracted.frames.size() == 0) continue;
    clip.tokens = std::move(tokens[next++]);
    const ClipMetadata& metadata = clip.extracted.metadata;
    if (const int64_t items = std::ssize(metadata.segments); bare && metadata.container.batched)
      clip.tokens.reshape({items, clip.tokens.rows() / items, levels});
  }
}

int64_t frames_in_a_piece(const Workers& workers, const EncodeOptions& options) {
  constexpr int64_t kPieceValues = 1 << 17;
  const auto* arrays = workers.tokenizer.representation.layout_if<ArrayLayout>();
  if (arrays == nullptr || options.max_error > 0 || !workers.engine.is_runtime()) return 0;
  const int64_t step = arrays->frame_step * workers.tokenizer.model.info().stride;
  return std::max<int64_t>(1, kPieceValues / arrays->width() / step) * step;
}

EncodeState encode_pieces(const Workers& workers, const std::function<Clip()>& next_piece,
                          const EncodeOptions& options) {
  Encoder encoder(workers.tokenizer.model, {options.levels, workers.threads, options.normalized, options.beam});
  std::vector<int32_t> tokens;
  const auto keep = [&](std::span<const int32_t> part) { tokens.insert(tokens.end(), part.begin(), part.end()); };
  EncodeState whole;
  int64_t frames = 0;
  for (Clip clip = next_piece(); clip.values.size() > 0; clip = next_piece()) {
    frames += clip.values.rows();
    Extracted piece = prepare(workers.tokenizer, std::move(clip), options, TokenForm::kKtk).extracted;
    keep(encoder.push(piece.frames.values()));
    whole.extracted.metadata = std::move(piece.metadata);
    if (whole.extracted.warnings.empty()) whole.extracted.warnings = std::move(piece.warnings);
  }
  keep(encoder.flush());
  const int64_t steps = std::ssize(tokens) / encoder.levels();
  whole.tokens = {{steps, encoder.levels()}, std::move(tokens)};
  whole.extracted.metadata.segments = {frames};
  return whole;
}

void decode_encoded(const Workers& workers, std::span<EncodeState> clips) {
  std::vector<SegmentedTokens> tokens;
  for (const EncodeState& clip : clips) {
    if (clip.tokens.size() > 0) tokens.push_back({&clip.tokens, &clip.extracted.metadata});
  }
  std::vector<Array<float>> decoded = decode_segments(workers.tokenizer, workers.engine, tokens, {0, workers.threads});
  size_t next = 0;
  for (EncodeState& clip : clips) {
    if (clip.tokens.size() > 0) clip.decoded = std::move(decoded[next++]);
  }
}

Ktk make_ktk(const Tokenizer& tokenizer, const EncodeState& clip, const EncodeOptions& options) {
  if (options.max_error > 0) {
    const bool whole =
        clip.extracted.metadata.container.batched || clip.source.values.rows() <= piece_frames(clip.source);
    try {
      return with_short_body(
          tokenizer,
          whole ? encode_bounded(tokenizer, clip.source, clip.extracted.metadata, clip.tokens, options.max_error)
                : encode_bounded_pieces(tokenizer, clip.source, clip.extracted.metadata, options));
    } catch (const Error&) {
      const auto beyond = std::ranges::find(clip.extracted.warnings, Warning::Kind::kBeyondLimits, &Warning::kind);
      if (beyond == clip.extracted.warnings.end()) throw;
      fail("--max_error ", options.max_error, " cannot hold, since ", beyond->text, "; give a larger bound");
    }
  }
  const int64_t columns = clip.tokens.row_size();
  const bool has_path = Network::impl(tokenizer.model)->body_levels_in(columns) < columns;
  const double path_rate =
      std::clamp(kPathShareOfTokens * tokenizer.bits_per_second(columns), kLeastPathBitsPerSecond, kDriftBitsPerSecond);
  const double root_rate = options.root_bits_per_second.value_or(has_path ? path_rate : kDriftBitsPerSecond);
  return with_short_body(tokenizer, {tokenizer.model.info().hash, clip.extracted.metadata, clip.tokens,
                                     tokenizer.root_track(clip.extracted, clip.decoded, root_rate)});
}

void append_texts(const std::vector<Warning>& warnings, std::vector<std::string>* texts) {
  if (texts == nullptr) return;
  for (const Warning& warning : warnings) {
    if (warning.kind != Warning::Kind::kMatched) texts->push_back(warning.text);  // a match is no cause for a warning
  }
}

}  // namespace kinetok
