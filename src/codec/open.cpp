#include "codec/open.h"

#include "codec/tokenizer.h"

namespace kinetok {

ModelFile open_model_file(const fs::path& source, const OpenOptions& options) {
  const fs::path path = model_path(source);
  return in_file(path, [&] { return exported(parse_model_file(MappedFile(path).bytes()), options.weights); });
}

uint64_t export_model(const fs::path& source, const fs::path& output, const OpenOptions& options) {
  if (extension_of(output) != ".safetensors") fail_usage(output, ": expected an output name that ends in .safetensors");
  std::error_code ignored;
  if (fs::equivalent(model_path(source), output, ignored)) fail(output, ": it is the source; choose another name");
  const ModelFile file = open_model_file(source, options);
  const uint64_t hash = in_file(source, [&] { return Tokenizer::from(file).model.info().hash; });
  write_file(output, model_file_bytes(file));
  return hash;
}

}  // namespace kinetok
