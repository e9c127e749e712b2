#include "codec/open.h"

#include "files/model_paths.h"
#include "foreign_models/audio2photoreal.h"
#include "foreign_models/momask.h"
#include "foreign_models/own_entries.h"

namespace kinetok {
namespace {

ModelFile open_pytorch(const fs::path& path) {
  const MappedFile bytes(path);
  Pth pth(bytes.bytes());
  std::optional<ModelFile> file = open_momask(pth, path);
  return file ? std::move(*file) : open_audio2photoreal(pth, path);
}

}  // namespace

fs::path find_model(const fs::path& folder) {
  if (folder.empty()) return {};
  // audio2photoreal's net_best.pth is the checkpoint that uses the fewest codes, so its last one comes first.
  for (const char* name : {kBestCheckpoint, kLastCheckpoint, "net_last.pth", "net_best.pth", "net_best_fid.pth",
                           "model/net_best_fid.tar", "model/finest.tar", "model/latest.tar", "checkpoints/last.ckpt"}) {
    std::error_code ignored;
    if (fs::exists(folder / name, ignored)) return folder / name;
  }
  return {};
}

fs::path source_file(const fs::path& source) {
  const fs::path found = find_model(source);
  return found.empty() ? model_path(source) : found;
}

ModelFile open_model_file(const fs::path& source, const OpenOptions& options) {
  const fs::path path = source_file(source);
  if (extension_of(path) == ".npz") fail(path, ": expected a tokenizer of clips, found a NumPy archive");
  ModelFile file = in_file(path, [&] {
    return exported(is_pytorch_file(path) ? open_pytorch(path) : parse_model_file(MappedFile(path).bytes()),
                    options.weights);
  });
  if (!options.stats.empty()) apply_statistics(options.stats, file);
  return file;
}

}  // namespace kinetok
