#include "codec/decode.h"

#include <algorithm>
#include <numeric>

#include "base/fail.h"
#include "clip_io/extra_arrays.h"
#include "codec/segments.h"
#include "codec/target_rig.h"
#include "conversion/bind_figure.h"
#include "conversion/convert.h"
#include "features/robot_features.h"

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

/// With the clip's own up axis, where a layout in a clip's form keeps the model's.
Conventions conventions_in(const PoseLayout& layout) {
  Conventions own = layout.conventions;
  const Vec3 up = (layout.turn * layout.axes).inverse().rotate(Vec3::axis(own.up_axis));
  own.up_axis = static_cast<int>(std::ranges::max_element(up.at, {}, [](double value) { return std::abs(value); }) -
                                 up.at.begin());
  return own;
}

bool is_humanoid(const fs::path& path) {
  try {
    bind_target(read_rig(path));
    return true;
  } catch (const Error&) {
    return false;
  }
}

constexpr int32_t kPadding = -1;

/// One clip's tokens, `width` in a step.
Encoded unpack_clip(const Tokenizer& tokenizer, std::span<const int32_t> ids, int64_t width,
                    const DecodeOptions& options, std::vector<Warning>& warnings) {
  const int64_t unit = options.flat ? 1 : width;
  const auto is_padding = [](int32_t id) { return id == kPadding; };
  while (!ids.empty() && std::ranges::all_of(ids.last(unit), is_padding)) ids = ids.first(ids.size() - unit);
  const int64_t steps = std::ssize(ids) / width;
  if (steps == 0) fail("expected at least one step of ", count_text(width, "token"), ", found ", ids.size());
  if (const int64_t rest = std::ssize(ids) % width; rest > 0) {
    warnings.push_back(
        {Warning::Kind::kTokens, concat("dropped an unfinished last step, with ", rest, " of its ", width, " tokens")});
  }
  const Tokens tokens({steps, width}, {ids.begin(), ids.begin() + steps * width});
  if (options.levels > width) fail("asked for ", options.levels, " levels; the tokens have ", width);
  return tokenizer.accept(options.levels > 0 ? first_levels(tokens, options.levels) : tokens);
}

}  // namespace

DecodeBatch unpack(const Tokenizer& tokenizer, const Tokens& tokens, const DecodeOptions& options) {
  const Shape& shape = tokens.shape();
  const int64_t levels = std::ssize(tokenizer.model.info().codes);
  if (options.levels < 0 || options.levels > levels)
    fail("asked for ", options.levels, " levels; the model has ", levels);
  const size_t batch_axes = options.flat ? 2 : 3;
  if (options.flat && (shape.empty() || shape.size() > batch_axes || tokens.size() == 0))
    fail("expected flat tokens of shape [tokens] or [batch, tokens], found ", shape_text(shape));
  if (shape.empty() || shape.size() > batch_axes || tokens.size() == 0) return {{tokenizer.accept(tokens)}};

  DecodeBatch batch{.batched = shape.size() == batch_axes};
  int64_t width = shape.size() == 1 ? 1 : shape.back();
  if (options.flat) width = options.levels > 0 ? options.levels : levels;
  if (!options.flat && width > levels) {
    fail("expected tokens of shape [steps, levels] with 1 to ", levels, " levels, found ", shape_text(shape),
         shape.size() > 1 && shape[shape.size() - 2] <= levels ? "; if they are [levels, steps], transpose them" : "",
         "; --flat reads steps that follow each other along the last axis");
  }
  if (!options.flat && shape.size() == 1 && levels > 1 && options.levels == 0) {
    batch.warnings.push_back(
        {Warning::Kind::kTokens, concat("tokens along one axis are read as the first level of ", levels,
                                        "; --flat reads them as whole steps, one after another")});
  }
  const auto clip_of = [&](std::span<const int32_t> ids) {
    return unpack_clip(tokenizer, ids, width, options, batch.warnings);
  };
  if (!batch.batched) batch.clips.push_back(clip_of(tokens.values()));
  for (int64_t item = 0; batch.batched && item < shape[0]; ++item)
    batch.clips.push_back(in_file(concat("batch item ", item), [&] { return clip_of(tokens.row(item)); }));
  return batch;
}

void decode_batches(const Workers& workers, std::span<DecodeBatch> batches, bool normalized) {
  std::vector<SegmentedTokens> tokens;
  for (const DecodeBatch& batch : batches) {
    for (const Encoded& clip : batch.clips) {
      if (clip.correction.empty() && !batch.other_model) tokens.push_back({&clip.tokens, &clip.metadata});
    }
  }
  std::vector<Array<float>> decoded =
      decode_segments(workers.tokenizer, workers.engine, tokens, {0, workers.threads, normalized});
  size_t next = 0;
  for (DecodeBatch& batch : batches) {
    if (std::shared_ptr<const Tokenizer> other = std::move(batch.other_model)) {
      decode_batches({*other, *make_cpu_engine(other->model), workers.threads}, {&batch, 1}, normalized);
      batch.other_model = std::move(other);
      continue;
    }
    for (const Encoded& clip : batch.clips)
      batch.decoded.push_back(clip.correction.empty() ? std::move(decoded[next++]) : Array<float>());
  }
}

Restorer::Restorer(const Tokenizer& tokenizer, const DecodeOptions& options)
    : tokenizer_(tokenizer), options_(options) {
  if (options.frames < 0) fail_usage("expected a positive number of frames, found ", options.frames);
  const auto* arrays = tokenizer.representation.layout_if<ArrayLayout>();
  const bool has_body =
      tokenizer.representation.has_skeleton() || (arrays != nullptr && (arrays->humanml || arrays->has_points()));
  if (!options.rig.empty() && !has_body)
    fail_usage("--rig needs a model of a body, and this is for ", tokenizer.representation.features->summary());
  rig_path_ = options.rig;
  try {
    if (!options.skeleton.empty()) body_ = tokenizer.read_body(options.skeleton);
  } catch (const Error&) {
    if (!has_body || !rig_path_.empty() || !is_humanoid(options.skeleton)) throw;
    rig_path_ = options.skeleton;
  }
  if (!rig_path_.empty()) rig_ = read_target_rig(rig_path_);
  conversion_.joint_map = read_joint_map(options.joint_map);
}

Clip Restorer::restore(DecodeBatch& batch, size_t index, bool as_array) const {
  Encoded& encoded = batch.clips[index];
  const Array<float>& decoded = batch.decoded[index];
  if (options_.normalized && !encoded.correction.empty())
    fail("it was encoded with --max_error, and holds a clip and not features; leave --normalized out");
  if (body_ && encoded.metadata.rig && !encoded.correction.empty())
    fail("it was encoded with --max_error on another rig than the model's, and keeps that rig; --rig retargets it");
  // One retargeting from the model's body loses less than two by way of the clip's own rig.
  if ((body_ || rig_) && encoded.correction.empty() && encoded.metadata.rig) {
    encoded.metadata.rig.reset();
    encoded.metadata.container = {};
  }
  if (body_) {
    if (encoded.in_pieces) fail("a long clip that was encoded with --max_error keeps its own skeleton");
    std::tie(encoded.metadata.body, encoded.metadata.difference) = *body_;
    encoded.metadata.opening_held.clear();
  }
  Clip clip;
  if (options_.normalized) {
    clip = {decoded, 1 / tokenizer_.representation.features->fps()};
    if (const int64_t items = std::ssize(encoded.metadata.segments); encoded.metadata.container.batched) {
      clip.values.reshape({items, clip.values.rows() / items, clip.values.row_size()});
    }
  } else {
    clip = (batch.other_model ? *batch.other_model : tokenizer_).restore(encoded, decoded);
    if (index == 0) tokenizer_.check_statistics(batch.warnings);
    if (tokenizer_.representation.robot() != nullptr && (rig_ || options_.positions))
      clip = on_skeleton(tokenizer_.pose_layout(), clip);
    if (clip.is<Skeleton>()) clip.conventions = conventions_in(tokenizer_.pose_layout().of_clip(encoded.metadata));
    if (rig_ || (tokenizer_.representation.is_humanml() && as_array && options_.positions)) {
      clip = convert_clip(std::move(clip), as_array ? ".npy" : ".bvh", conversion_, rig_ ? &*rig_ : nullptr);
      if (index == 0) batch.warnings.insert(batch.warnings.end(), clip.warnings.begin(), clip.warnings.end());
    }
    if (as_array && clip.is<Skeleton>())
      clip = world_positions(tokenizer_.pose_layout().of_clip(encoded.metadata), clip);
  }
  if (options_.frames == 0) return clip;
  clip.values = first_frames(clip.values, options_.frames, encoded.metadata.container.batched);
  std::vector<int64_t> kept(options_.frames);
  std::iota(kept.begin(), kept.end(), 0);
  if (!encoded.metadata.container.batched) select_extra_frames(clip.container, encoded.metadata.frames(), kept);
  if (clip.is<AxisAnglePoses>()) return clip.slice(0, options_.frames);  // with its face
  return clip;
}

}  // namespace kinetok
