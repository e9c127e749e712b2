#include <cmath>
#include <limits>

#include "base/fail.h"
#include "codec/batch.h"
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
  std::vector<const Tokens*> tokens;
  for (const Parcel& parcel : parcels) {
    for (const Encoded& clip : parcel.clips) tokens.push_back(&clip.tokens);
  }
  std::vector<Array<float>> decoded = workers.engine.decode(tokens, {0, workers.threads, normalized});
  size_t next = 0;
  for (Parcel& parcel : parcels) {
    while (parcel.decoded.size() < parcel.clips.size()) parcel.decoded.push_back(std::move(decoded[next++]));
  }
}

/// Turns decoded feature frames into the files that the user asked for.
class Writer {
 public:
  Writer(const Tokenizer& tokenizer, const DecodeOptions& options) : tokenizer_(tokenizer), options_(options) {
    if (!options.skeleton.empty()) body_ = tokenizer.read_body(options.skeleton);
  }

  /// A batch becomes one array, or one numbered file for each item.
  void write(Parcel& parcel, Job& job) const {
    const bool as_array = extension_of(job.output) == ".npy";
    if (options_.normalized && !as_array) fail("normalised features can only be written as .npy");
    std::vector<float> stacked;
    Shape shape;
    for (size_t i = 0; i < parcel.clips.size(); ++i) {
      const Clip clip = restore(parcel.clips[i], parcel.decoded[i], as_array);
      job.frames = clip.values.rows();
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
    write_clip(job.output, {{shape, std::move(stacked)}});
  }

 private:
  Clip restore(Encoded& encoded, const Array<float>& decoded, bool as_array) const {
    if (body_) encoded.framing.body = body_;
    Clip clip;
    if (options_.normalized) {
      clip = {decoded.slice(0, tokenizer_.feature_frames(encoded.framing)), 1 / tokenizer_.representation->fps()};
    } else {
      clip = tokenizer_.restore(encoded, decoded);
      if (as_array) clip = tokenizer_.representation->as_array(std::move(clip));
    }
    if (options_.frames > clip.values.rows())
      fail("asked for ", options_.frames, " frames; the tokens hold ", clip.values.rows());
    if (options_.frames > 0) clip.values = clip.values.slice(0, options_.frames);
    return clip;
  }

  const Tokenizer& tokenizer_;
  const DecodeOptions& options_;
  std::optional<Body> body_;
};

}  // namespace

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
    for_each_job(group, workers.threads, [&](size_t i) { writer.write(parcels[i], group[i]); });
  });
}

void decode_tokens(const Workers& workers, const Tokens& tokens, const fs::path& output, const DecodeOptions& options) {
  Parcel parcel = unpack(workers.tokenizer, tokens);
  run_network(workers, {&parcel, 1}, options.normalized);
  Job job{.output = output};
  Writer(workers.tokenizer, options).write(parcel, job);
}

}  // namespace kinetok
