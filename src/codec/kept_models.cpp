#include "codec/kept_models.h"

#include "base/hash.h"
#include "codec/open.h"
#include "files/model_paths.h"

namespace kinetok {
namespace {

fs::path kept_model_path(const fs::path& run, const std::string& hash) {
  return run / kKeptModelsFolder / (hash + ".safetensors");
}

}  // namespace

bool keep_model(const Tokenizer& tokenizer) {
  if (!tokenizer.checkpoint_model) return true;
  const fs::path path = kept_model_path(folder_of(tokenizer.source), hash_text(tokenizer.model.info().hash));
  if (std::error_code ignored; fs::exists(path, ignored)) return true;
  try {
    check_writable_folder(path.parent_path());
  } catch (const OutputError&) {
    return false;
  }
  write_file(path, model_file_bytes(*tokenizer.checkpoint_model));
  return true;
}

void keep_model_before_resuming(const fs::path& run) {
  if (std::error_code ignored; fs::exists(run / kKeptModelsFolder, ignored)) return;
  try {
    keep_model(Tokenizer::open(run));
  } catch (const OutputError&) {
    throw;
  } catch (const Error&) {
    return;  // a checkpoint that does not open, such as one from before the codebooks were fitted, wrote no tokens
  }
}

std::shared_ptr<const Tokenizer> open_model_of_run(const Tokenizer& tokenizer, const std::string& hash) {
  const fs::path folder = folder_of(tokenizer.source);
  std::vector<std::pair<fs::path, Weights>> relatives;
  if (tokenizer.checkpoint_model) {
    relatives = {{kept_model_path(folder, hash), Weights::kBest},
                 {folder / kBestCheckpoint, Weights::kLive},
                 {folder / kBestCheckpoint, Weights::kEma},
                 {folder / kLastCheckpoint, Weights::kLive},
                 {folder / kLastCheckpoint, Weights::kEma}};
  } else if (std::ranges::count(kShippedModels, tokenizer.source.stem().string()) > 0) {
    for (const std::string_view name : kShippedModels) relatives.emplace_back(shipped_model(name), Weights::kBest);
  }
  for (const auto& [path, weights] : relatives) {
    if (std::error_code ignored; !fs::exists(path, ignored)) continue;
    auto found = std::make_shared<const Tokenizer>(Tokenizer::open(
        path, {.weights = weights, .unit_mm = tokenizer.options.unit_mm, .foot_lock = tokenizer.options.foot_lock}));
    if (hash_text(found->model.info().hash) == hash) return found;
  }
  return nullptr;
}

}  // namespace kinetok
