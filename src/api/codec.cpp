#include "kinetok/codec/codec.h"

#include "base/fail.h"
#include "clip_io/array_file.h"
#include "codec/decode.h"
#include "foreign_models/own_entries.h"
#include "graph/model_file.h"
#include "jobs/decode_files.h"
#include "jobs/encode_files.h"

namespace kinetok {

Codec Codec::open(const fs::path& source, const OpenOptions& options) {
  return Codec(std::make_shared<const Tokenizer>(Tokenizer::open(source, options)));
}

Codec Codec::from_bytes(std::string_view bytes, const OpenOptions& options) {
  ModelFile file = exported(parse_model_file(bytes), options.weights);
  if (!options.stats.empty()) apply_statistics(options.stats, file);
  return Codec(std::make_shared<const Tokenizer>(Tokenizer::with_options(file, options)));
}

const Model& Codec::model() const { return tokenizer_->model; }

double Codec::fps() const { return tokenizer_->representation.features->fps(); }

Tokens Codec::encode_array(Array<float> clip, const EncodeOptions& options, std::vector<std::string>* warnings) const {
  check_options(*tokenizer_, options, TokenForm::kBare);
  check_frames(clip);
  const Shape shape = clip.shape();
  const bool takes_poses =
      !options.normalized && tokenizer_->representation.has_skeleton() && tokenizer_->representation.robot() == nullptr;
  Clip own = takes_poses ? tokenizer_->representation.features->blank({{1}, 1 / fps()}) : Clip{};
  if (takes_poses && shape != Shape{clip.rows(), own.values.row_size()})
    fail("expected poses of shape [frames, ", own.values.row_size(), "], found ", shape_text(shape));
  own.values = std::move(clip);
  EncodeState prepared = prepare(*tokenizer_, std::move(own), options, TokenForm::kBare);
  if (prepared.extracted.metadata.container.batched)
    fail("expected one clip, found a batch of shape ", shape_text(shape));
  encode_prepared({*tokenizer_, *make_cpu_engine(model()), options.threads}, {&prepared, 1}, options, TokenForm::kBare);
  append_texts(prepared.extracted.warnings, warnings);
  return std::move(prepared.tokens);
}

Array<float> Codec::decode_array(const Tokens& tokens, const DecodeOptions& options) const {
  const Representation& representation = tokenizer_->representation;
  const bool has_joints = (representation.has_skeleton() && !representation.is_smpl()) || representation.is_humanml();
  if (options.positions && (options.normalized || !has_joints))
    fail_usage("positions are for a model trained on BVH or HumanML3D, and do not go with normalized");
  DecodeBatch batch = unpack(*tokenizer_, tokens, options);
  if (batch.batched) fail("expected one clip's tokens, [steps, levels], found shape ", shape_text(tokens.shape()));
  decode_batches({*tokenizer_, *make_cpu_engine(model()), 1}, {&batch, 1}, options.normalized);
  Clip clip = Restorer(*tokenizer_, options).restore(batch, 0, options.positions);
  append_texts(batch.warnings, options.warnings);
  return std::move(clip.values);
}

Tokens Codec::encode(const fs::path& clip, const EncodeOptions& options, std::vector<std::string>* warnings) const {
  EncodeState done =
      tokenize_file({*tokenizer_, *make_cpu_engine(model()), options.threads}, {clip}, options, TokenForm::kBare);
  append_texts(done.extracted.warnings, warnings);
  return std::move(done.tokens);
}

std::vector<std::string> Codec::encode(const fs::path& clip, const fs::path& output,
                                       const EncodeOptions& options) const {
  Job job{{clip}, output};
  encode_files({*tokenizer_, *make_cpu_engine(model()), options.threads}, {&job, 1}, options);
  if (!job.error.empty()) fail(job.error);
  std::vector<std::string> warnings;
  append_texts(job.warnings, &warnings);
  return warnings;
}

void Codec::decode(const Tokens& tokens, const fs::path& output, const DecodeOptions& options) const {
  append_texts(decode_to_file({*tokenizer_, *make_cpu_engine(model()), 1}, tokens, output, options), options.warnings);
}

void Codec::decode(const fs::path& tokens, const fs::path& output, const DecodeOptions& options) const {
  Job job{{tokens}, output};
  decode_files({*tokenizer_, *make_cpu_engine(model()), 1}, {&job, 1}, options);
  if (!job.error.empty()) fail(job.error);
  append_texts(job.warnings, options.warnings);
}

}  // namespace kinetok
