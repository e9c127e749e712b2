#include "jobs/export_model.h"

#include "codec/tokenizer.h"
#include "files/output_guard.h"
#include "foreign_models/audio2photoreal.h"
#include "foreign_models/momask.h"

namespace kinetok {

uint64_t export_model(const fs::path& source, const fs::path& output, const OpenOptions& options,
                      const std::string& format, bool force, bool half) {
  const bool for_pytorch = extension_of(output) == ".pth" || extension_of(output) == ".pt";
  if (format.empty() && !for_pytorch) expect_extension(output, {".safetensors", ".pth"});
  if (half && (for_pytorch || !format.empty())) fail_usage("--half is for a .safetensors file");
  ModelFile file = open_model_file(source, options);
  if (half) round_weights_to_half(file);
  const uint64_t hash = in_file(source, [&] { return Tokenizer::from(file).model.info().hash; });
  const OutputGuard guard(force, {source_file(source), options.stats});
  if (!format.empty()) {
    guard.write_model(in_file(source, [&] { return momask_files(file, format, output); }));
  } else if (for_pytorch) {
    guard.write_model(audio2photoreal_files(file, output, source_file(source).parent_path()));
  } else {
    guard.write_model({{output, model_file_bytes(file)}});
  }
  return hash;
}

}  // namespace kinetok
