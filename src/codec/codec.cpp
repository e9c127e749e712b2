#include "kinetok/codec/codec.h"

#include "codec/batch.h"

namespace kinetok {
namespace {

/// Runs `work(workers, jobs)` for one file, and throws its error.
template <class Work>
Job run_one(const Tokenizer& tokenizer, const fs::path& input, const fs::path& output, const Work& work) {
  Job job{{input}, output};
  const std::unique_ptr<Engine> engine = make_cpu_engine(tokenizer.model);
  work(Workers{tokenizer, *engine, 1}, std::span(&job, 1));
  if (!job.error.empty()) throw Error(job.error);
  return job;
}

void pass_on(const std::vector<Warning>& found, std::vector<std::string>* warnings) {
  if (warnings == nullptr) return;
  for (const Warning& warning : found) warnings->push_back(warning.text);
}

}  // namespace

Codec Codec::open(const fs::path& source, const OpenOptions& options) {
  return Codec(std::make_shared<const Tokenizer>(Tokenizer::open(source, options)));
}

const Model& Codec::model() const { return tokenizer_->model; }

double Codec::fps() const { return tokenizer_->representation.features->fps(); }

Tokens Codec::encode(const fs::path& clip, const EncodeOptions& options, std::vector<std::string>* warnings) const {
  Tokens tokens;
  const Job job = run_one(*tokenizer_, clip, {}, [&](const Workers& workers, std::span<Job> jobs) {
    tokens = std::move(tokenize(workers, jobs, options, /*bare=*/true).front().tokens);
  });
  pass_on(job.warnings, warnings);
  return tokens;
}

Tokens Codec::encode_array(Array<float> clip, const EncodeOptions& options, std::vector<std::string>* warnings) const {
  InFlight done = tokenize_array({*tokenizer_, *make_cpu_engine(model()), 1}, std::move(clip), options);
  pass_on(done.extracted.warnings, warnings);
  return std::move(done.tokens);
}

std::vector<std::string> Codec::encode(const fs::path& clip, const fs::path& output,
                                       const EncodeOptions& options) const {
  std::vector<std::string> warnings;
  pass_on(run_one(*tokenizer_, clip, output,
                  [&](const Workers& workers, std::span<Job> jobs) { encode_files(workers, jobs, options); })
              .warnings,
          &warnings);
  return warnings;
}

void Codec::decode(const Tokens& tokens, const fs::path& output, const DecodeOptions& options) const {
  decode_tokens({*tokenizer_, *make_cpu_engine(model()), 1}, tokens, output, options);
}

Array<float> Codec::decode_array(const Tokens& tokens, const DecodeOptions& options) const {
  return decode_to_array({*tokenizer_, *make_cpu_engine(model()), 1}, tokens, options);
}

void Codec::decode(const fs::path& tokens, const fs::path& output, const DecodeOptions& options) const {
  run_one(*tokenizer_, tokens, output,
          [&](const Workers& workers, std::span<Job> jobs) { decode_files(workers, jobs, options); });
}

}  // namespace kinetok
