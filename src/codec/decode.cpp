#include "codec/decode.h"

#include <algorithm>

#include "base/fail.h"
#include "clips/features/skeleton_features.h"
#include "codec/segments.h"

namespace kinetok {
namespace {

Array<float> first_frames(const Array<float>& values, int64_t frames, bool batched) {
  Shape shape = values.shape();
  const int64_t held = std::exchange(shape[batched ? 1 : 0], frames);
  if (frames > held) fail("asked for ", frames, " frames; the tokens hold ", held);
  if (!batched) return values.slice(0, frames);
  Array<float> kept(shape);
  for (int64_t item = 0; item < kept.rows(); ++item)
    std::ranges::copy(values.row(item).first(kept.row_size()), kept.row(item).begin());
  return kept;
}

}  // namespace

Parcel unpack(const Tokenizer& tokenizer, Tokens tokens) {
  const Shape shape = tokens.shape();
  if (shape.size() == 1) tokens.reshape({shape[0], 1});
  if (shape.size() != 3 || tokens.size() == 0) return {{tokenizer.accept(std::move(tokens))}};
  Parcel parcel{.batched = true};
  for (int64_t item = 0; item < shape[0]; ++item) {
    Tokens one = tokens.slice(item, item + 1);
    one.reshape({shape[1], shape[2]});
    parcel.clips.push_back(in_file(concat("batch item ", item), [&] { return tokenizer.accept(std::move(one)); }));
  }
  return parcel;
}

void decode_parcels(const Workers& workers, std::span<Parcel> parcels, bool normalized) {
  std::vector<SegmentedTokens> tokens;
  for (const Parcel& parcel : parcels) {
    for (const Encoded& clip : parcel.clips) {
      if (clip.correction.empty()) tokens.push_back({&clip.tokens, &clip.framing});
    }
  }
  std::vector<Array<float>> decoded =
      decode_segments(workers.tokenizer, workers.engine, tokens, {0, workers.threads, normalized});
  size_t next = 0;
  for (Parcel& parcel : parcels) {
    for (const Encoded& clip : parcel.clips)
      parcel.decoded.push_back(clip.correction.empty() ? std::move(decoded[next++]) : Array<float>());
  }
}

Restorer::Restorer(const Tokenizer& tokenizer, const DecodeOptions& options)
    : tokenizer_(tokenizer), options_(options) {
  if (options.frames < 0) fail_usage("expected a positive number of frames, found ", options.frames);
  if (!options.skeleton.empty()) body_ = tokenizer.read_body(options.skeleton);
}

Clip Restorer::restore(Parcel& parcel, size_t index, bool as_array) const {
  Encoded& encoded = parcel.clips[index];
  const Array<float>& decoded = parcel.decoded[index];
  if (options_.normalized && !encoded.correction.empty())
    fail("it was encoded with --max_error, and holds a clip and not features; leave --normalized out");
  if (body_) {
    encoded.framing.body = body_;
    encoded.framing.opening_held.clear();
  }
  Clip clip;
  if (options_.normalized) {
    clip = {decoded, 1 / tokenizer_.representation.features->fps()};
    if (const int64_t items = std::ssize(encoded.framing.segments); encoded.framing.container.batched) {
      clip.values.reshape({items, clip.values.rows() / items, clip.values.row_size()});
    }
  } else {
    clip = tokenizer_.restore(encoded, decoded);
    if (as_array && clip.is<Skeleton>()) clip = world_positions(tokenizer_.pose_layout(), clip);
  }
  if (options_.frames > 0) clip.values = first_frames(clip.values, options_.frames, encoded.framing.container.batched);
  return clip;
}

}  // namespace kinetok
