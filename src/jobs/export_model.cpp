#include "jobs/export_model.h"

#include "codec/tokenizer.h"
#include "importers/audio2photoreal.h"

namespace kinetok {

uint64_t export_model(const fs::path& source, const fs::path& output, const OpenOptions& options) {
  const bool for_pytorch = extension_of(output) == ".pth" || extension_of(output) == ".pt";
  if (!for_pytorch && extension_of(output) != ".safetensors") {
    fail_usage(output, ": expected an output name that ends in .safetensors or .pth");
  }
  std::error_code ignored;
  if (fs::equivalent(source_file(source), output, ignored) || fs::equivalent(options.stats, output, ignored)) {
    fail(output, ": it is the source; choose another name");
  }
  const ModelFile file = open_model_file(source, options);
  const uint64_t hash = in_file(source, [&] { return Tokenizer::from(file).model.info().hash; });
  if (for_pytorch) {
    export_pytorch(file, output);
  } else {
    write_file(output, model_file_bytes(file));
  }
  return hash;
}

}  // namespace kinetok
