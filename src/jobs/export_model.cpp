#include "jobs/export_model.h"

#include "codec/tokenizer.h"
#include "importers/audio2photoreal.h"
#include "importers/momask.h"
#include "jobs/output_guard.h"

namespace kinetok {

void check_export(const fs::path& source, const fs::path& output, const OpenOptions& options, bool force) {
  if (force) return;
  std::error_code ignored;
  if (fs::equivalent(source_file(source), output, ignored) || fs::equivalent(options.stats, output, ignored)) {
    fail(output, ": it is the source; choose another name, or give --force");
  }
  OutputGuard(force).check(output);
  bool is_checkpoint = false;
  try {
    is_checkpoint =
        extension_of(output) == ".safetensors" && parse_model_file(MappedFile(output).bytes()).is_checkpoint();
  } catch (const Error&) {
    return;  // there is no such file, or it is none of ours
  }
  if (is_checkpoint)
    fail(output, ": it is a training checkpoint, which its run needs; choose another name, or give --force");
}

uint64_t export_folder(const fs::path& source, const fs::path& folder, const std::string& format,
                       const OpenOptions& options, bool force) {
  const ModelFile file = open_model_file(source, options);
  const uint64_t hash = in_file(source, [&] { return Tokenizer::from(file).model.info().hash; });
  const std::map<fs::path, std::string> files = in_file(source, [&] { return momask_files(file, format, folder); });
  for (const auto& [path, bytes] : files) {
    check_export(source, path, options, force);
    if (std::error_code ignored; !force && fs::exists(path, ignored) && MappedFile(path).bytes() != bytes)
      fail(path, ": it belongs to another model; export into another folder, or give --force");
  }
  for (const auto& [path, bytes] : files) write_file(path, bytes);
  return hash;
}

uint64_t export_model(const fs::path& source, const fs::path& output, const OpenOptions& options, bool force) {
  const bool for_pytorch = extension_of(output) == ".pth" || extension_of(output) == ".pt";
  if (!for_pytorch && extension_of(output) != ".safetensors") {
    fail_usage(output, ": expected an output name that ends in .safetensors or .pth");
  }
  check_export(source, output, options, force);
  const ModelFile file = open_model_file(source, options);
  const uint64_t hash = in_file(source, [&] { return Tokenizer::from(file).model.info().hash; });
  if (for_pytorch) {
    export_pytorch(file, output, source_file(source).parent_path());
  } else {
    write_file(output, model_file_bytes(file));
  }
  return hash;
}

}  // namespace kinetok
