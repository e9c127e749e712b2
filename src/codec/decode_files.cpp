#include <algorithm>
#include <cmath>
#include <limits>

#include "base/fail.h"
#include "clips/features/skeleton_features.h"
#include "codec/batch.h"
#include "codec/segments.h"
#include "formats/npy.h"

namespace kinetok {
namespace {

/// The contents of one file of tokens.
struct Parcel {
  std::vector<Encoded> clips;
  bool batched = false;
  std::vector<Array<float>> decoded;
};

Tokens read_token_array(std::string_view bytes) {
  const Array<double> values = parse_npy(bytes).to_array<double>();
  Tokens tokens(values.shape());
  for (int64_t i = 0; i < tokens.size(); ++i) {
    const double value = values.data()[i];
    if (value != std::floor(value) || std::abs(value) > std::numeric_limits<int32_t>::max()) {
      fail("row ", i / tokens.row_size(), ": expected a token, which is a small whole number, found ", value);
    }
    tokens.data()[i] = static_cast<int32_t>(value);
  }
  return tokens;
}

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

void run_network(const Workers& workers, std::span<Parcel> parcels, bool normalized) {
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

/// Turns decoded feature frames into the files that the user asked for.
class Writer {
 public:
  Writer(const Tokenizer& tokenizer, const DecodeOptions& options) : tokenizer_(tokenizer), options_(options) {
    if (options.frames < 0) fail_usage("expected a positive number of frames, found ", options.frames);
    if (!options.skeleton.empty()) body_ = tokenizer.read_body(options.skeleton);
  }

  /// A batch becomes one array, or one numbered file for each item.
  void write(Parcel& parcel, Job& job) const {
    const std::string extension = extension_of(job.output);
    // An archive of poses is a format of its own, and any other holds a plain array.
    const bool as_array =
        extension == ".npy" || (extension == ".npz" && tokenizer_.representation.source.extension != ".npz");
    if (options_.normalized && !as_array) fail("normalised features can only be written as .npy");
    std::vector<float> stacked;
    Shape shape;
    for (size_t i = 0; i < parcel.clips.size(); ++i) {
      const Clip clip = restore(parcel.clips[i], parcel.decoded[i], as_array);
      const Framing& framing = parcel.clips[i].framing;
      job.frames = clip.values.rows() * (framing.container.batched ? clip.values.shape()[1] : 1);
      job.seconds += static_cast<double>(job.frames) * clip.frame_time;
      job.token_shape = parcel.clips[i].tokens.shape();
      if (!parcel.batched) {
        write_clip(job.output, clip);
      } else if (!as_array) {
        write_clip(job.output.parent_path() / concat(job.output.stem(), "_", i, job.output.extension()), clip);
      } else {
        stacked.insert(stacked.end(), clip.values.values().begin(), clip.values.values().end());
        shape = clip.values.shape();
      }
    }
    if (stacked.empty()) return;
    shape.insert(shape.begin(), std::ssize(parcel.clips));
    write_clip(job.output,
               {.values = {shape, std::move(stacked)}, .container = {.key = tokenizer_.representation.source.key}});
  }

  Clip restore(Encoded& encoded, const Array<float>& decoded, bool as_array) const {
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
    if (options_.frames > 0)
      clip.values = first_frames(clip.values, options_.frames, encoded.framing.container.batched);
    return clip;
  }

 private:
  const Tokenizer& tokenizer_;
  const DecodeOptions& options_;
  std::optional<Body> body_;
};

}  // namespace

void use_source_extensions(std::span<Job> jobs) {
  for_each_job(jobs, 1, [&](size_t i) {
    if (extension_of(jobs[i].input.path) == ".npy") return;
    const std::string extension = parse_ktk(MappedFile(jobs[i].input.path).bytes()).framing.container.extension;
    if (find_format(extension) != nullptr) jobs[i].output.replace_extension(extension);
  });
}

void decode_files(const Workers& workers, std::span<Job> jobs, const DecodeOptions& options) {
  check_outputs(jobs);
  const Writer writer(workers.tokenizer, options);
  for_each_group(jobs, 200, [&](std::span<Job> group) {
    std::vector<Parcel> parcels(group.size());
    for_each_job(group, workers.threads, [&](size_t i) {
      const MappedFile file(group[i].input.path);
      parcels[i] = extension_of(group[i].input.path) == ".npy"
                       ? unpack(workers.tokenizer, read_token_array(file.bytes()))
                       : Parcel{{workers.tokenizer.accept(parse_ktk(file.bytes()))}};
    });
    run_network(workers, parcels, options.normalized);
    for_each_job(group, workers.writing_threads(), [&](size_t i) { writer.write(parcels[i], group[i]); });
  });
}

void decode_tokens(const Workers& workers, const Tokens& tokens, const fs::path& output, const DecodeOptions& options) {
  Parcel parcel = unpack(workers.tokenizer, tokens);
  run_network(workers, {&parcel, 1}, options.normalized);
  Job job{.output = output};
  Writer(workers.tokenizer, options).write(parcel, job);
}

Array<float> decode_to_array(const Workers& workers, const Tokens& tokens, const DecodeOptions& options) {
  if (options.positions && (options.normalized || workers.tokenizer.representation.source.extension != ".bvh"))
    fail_usage("positions are for a model trained on BVH, and do not go with normalized");
  Parcel parcel = unpack(workers.tokenizer, tokens);
  if (parcel.batched) fail("expected one clip's tokens, [steps, levels], found shape ", shape_text(tokens.shape()));
  run_network(workers, {&parcel, 1}, options.normalized);
  return Writer(workers.tokenizer, options).restore(parcel.clips[0], parcel.decoded[0], options.positions).values;
}

}  // namespace kinetok
