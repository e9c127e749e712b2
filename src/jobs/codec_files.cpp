#include "base/fail.h"
#include "jobs/decode_files.h"
#include "jobs/encode_files.h"

// The members of `Codec` that read and write files.
namespace kinetok {

Tokens Codec::encode(const fs::path& clip, const EncodeOptions& options, std::vector<std::string>* warnings) const {
  InFlight done = tokenize_file({*tokenizer_, *make_cpu_engine(model()), 1}, {clip}, options, TokenForm::kBare);
  append_texts(done.extracted.warnings, warnings);
  return std::move(done.tokens);
}

std::vector<std::string> Codec::encode(const fs::path& clip, const fs::path& output,
                                       const EncodeOptions& options) const {
  std::vector<std::string> warnings;
  append_texts(encode_file({*tokenizer_, *make_cpu_engine(model()), 1}, clip, output, options), &warnings);
  return warnings;
}

void Codec::decode(const Tokens& tokens, const fs::path& output, const DecodeOptions& options) const {
  Parcel parcel = unpack(*tokenizer_, tokens);
  decode_parcels({*tokenizer_, *make_cpu_engine(model()), 1}, {&parcel, 1}, options.normalized);
  ClipWriter(*tokenizer_, options).write(parcel, output);
}

void Codec::decode(const fs::path& tokens, const fs::path& output, const DecodeOptions& options) const {
  check_output(tokens, output);
  const ClipWriter writer(*tokenizer_, options);
  in_file(tokens, [&] {
    Parcel parcel = read_parcel(*tokenizer_, tokens);
    decode_parcels({*tokenizer_, *make_cpu_engine(model()), 1}, {&parcel, 1}, options.normalized);
    writer.write(parcel, output);
  });
}

}  // namespace kinetok
