#include "codec/bounded.h"

#include <limits>
#include <utility>

#include "base/bytes.h"
#include "base/fail.h"
#include "bitstream/token_coding.h"
#include "codec/correction_fit.h"
#include "codec/segments.h"

namespace kinetok {
namespace {

/// Kept back from the bound, for machines whose sines and cosines round otherwise.
constexpr double kMarginShare = 0.002;
constexpr double kMarginRoundings = 2;
/// The shares of the bound that a correction aims at, one after another, until the decoded file keeps the bound.
constexpr std::array kAimedShares{0.999, 0.9, 0.5, 0.1};

/// What the tokens alone decode to. Without any, only its shape and skeleton mean something.
Clip uncorrected(const Tokenizer& tokenizer, const Tokens& tokens, const ClipMetadata& metadata) {
  if (tokens.size() > 0) {  // with no foot locking, which the decoder may have switched on or off
    const Array<float> decoded = decode_segments(tokenizer, tokens, metadata);
    return tokenizer.representation.features->restore(decoded, metadata, tokenizer.root_path({{}, metadata}, decoded));
  }
  return tokenizer.representation.features->blank(metadata);
}

void append_rows(const Array<float>& rows, int64_t first, int64_t total, Array<float>& all) {
  if (rows.size() == 0) return;
  Shape shape = rows.shape();
  shape[0] = total;
  if (first == 0) all = Array<float>(shape);
  if (all.shape() != shape || first + rows.rows() > total) fail("its pieces do not fit together");
  std::ranges::copy(rows.values(), all.row(first).begin());
}

Clip decode_pieces(const Tokenizer& tokenizer, const Encoded& encoded) {
  const int64_t total = encoded.metadata.frames();
  Clip last;
  Array<float> values;
  Array<float> expressions;
  int64_t done = 0;
  for (ByteReader in(encoded.correction); in.remaining() > 0; done += last.values.rows()) {
    const Encoded piece = tokenizer.accept(parse_ktk(in.get_bytes(in.get_varint())));
    if (piece.in_pieces || piece.correction.empty()) fail("one of its pieces has no correction of its own");
    last = decode_bounded(tokenizer, piece);
    append_rows(last.values, done, total, values);
    if (const auto* poses = std::get_if<AxisAnglePoses>(&last.kind))
      append_rows(poses->expressions, done, total, expressions);
  }
  if (done != total) fail("it claims ", total, " frames, and its pieces hold ", done);
  last.values = std::move(values);
  last.container.extras = encoded.metadata.container.extras;
  if (last.is<AxisAnglePoses>()) last.kind = AxisAnglePoses{std::move(expressions)};
  return last;
}

}  // namespace

Ktk encode_bounded(const Tokenizer& tokenizer, const Clip& clip, const ClipMetadata& metadata, const Tokens& tokens,
                   double max_error) {
  const CorrectionSpace space(tokenizer, metadata);
  CorrectionCoordinates& system = space.system();
  const Array<double> target = system.measure(clip);
  TargetPoints points(system, target);
  const double allowed =
      max_error * (1 - kMarginShare) - kMarginRoundings * std::numeric_limits<float>::epsilon() * points.reach();
  const Error too_fine(
      concat("--max_error ", max_error, " is finer than float32 can promise for values as large as ", points.reach()));
  if (allowed <= 0) throw Error(too_fine);

  auto best = std::make_unique<CorrectionFit>(space, target, Array<double>(target.shape()), metadata.segments);
  const int step = best->usual_step(points, allowed);
  best->use_step(step);
  Ktk ktk{tokenizer.model.info().hash, metadata};
  size_t least = correction_bytes(best->runs()).size();
  // Tokens and correction are compared at the same step, from a sixteenth of the levels, doubled while that saves.
  // A clip of another rig takes no tokens, so that its bound never depends on how a release retargets.
  for (int64_t tried = 0, levels = metadata.rig ? 0 : (tokens.row_size() + 15) / 16; levels > tried;
       tried = std::exchange(levels, std::min(2 * levels, tokens.row_size()))) {
    Tokens kept = first_levels(tokens, levels);
    const size_t bytes_for_tokens = token_bytes(kept).size();
    if (bytes_for_tokens >= least) break;
    auto fit = std::make_unique<CorrectionFit>(space, target, system.measure(uncorrected(tokenizer, kept, metadata)),
                                               metadata.segments);
    fit->use_step(step);
    const size_t bytes = bytes_for_tokens + correction_bytes(fit->runs()).size();
    if (bytes >= least) break;
    least = bytes;
    best = std::move(fit);
    ktk.tokens = std::move(kept);
  }

  // Writing channels rounds a little more, so the last word is with the decoded file.
  for (const double share : kAimedShares) {
    if (!best->refine(points, allowed * share)) break;
    ktk.correction = correction_bytes(best->runs());
    const Clip written = decode_bounded(tokenizer, tokenizer.accept(parse_ktk(ktk_bytes(ktk))));
    const Array<double> decoded = system.measure(written);
    double worst = 0;
    for (int64_t t = 0; t < decoded.rows(); ++t) worst = std::max(worst, points.error(t, decoded.row(t)));
    if (worst + system.rounding(written) <= allowed) return ktk;
  }
  throw Error(too_fine);
}

Clip decode_bounded(const Tokenizer& tokenizer, const Encoded& encoded) {
  if (encoded.in_pieces) return decode_pieces(tokenizer, encoded);
  const CorrectionSpace space(tokenizer, encoded.metadata);
  const std::vector<CorrectionRun> runs =
      read_correction(encoded.correction, encoded.metadata.segments, space.channels());
  Clip clip = uncorrected(tokenizer, encoded.tokens, encoded.metadata);
  Array<double> coordinates = encoded.tokens.size() > 0
                                  ? space.system().measure(clip)
                                  : Array<double>({encoded.metadata.frames(), std::ssize(space.system().weights())});
  int64_t first = 0;
  for (const CorrectionRun& run : runs) {
    space.add(run, first, coordinates);
    first += run.frames;
  }
  return space.system().rebuild(coordinates, std::move(clip));
}

}  // namespace kinetok
