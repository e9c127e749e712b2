#include "train/checkpoint.h"

#include <set>

#include "dist/connect.h"
#include "files/model_paths.h"

namespace kinetok::train {
namespace {

using Fingerprints = std::map<std::string, std::string>;

/// Names the clips of `a` that `b` lacks in either split, or holds with other contents.
void add_differences(const Fingerprints& a, const Fingerprints& b, const char* missing,
                     std::set<std::string>& changes) {
  for (const auto& [key, hash] : a) {
    const std::string name = key.substr(key.find('/') + 1);
    auto other = b.find(key);
    if (other == b.end()) other = b.find((key.starts_with("val/") ? "train/" : "val/") + name);
    if (other == b.end()) {
      changes.insert(concat(name, missing));
    } else if (other->second != hash) {
      changes.insert(name + " has changed");
    }
  }
}

}  // namespace

std::optional<ModelFile> read_checkpoint(const fs::path& folder, dist::Group& group, at::Device device) {
  const fs::path path = folder / kLastCheckpoint;
  std::string bytes;
  if (std::error_code ignored; group.rank() == 0 && fs::exists(path, ignored)) {
    bytes = MappedFile(path).bytes();
    if (bytes.empty()) fail(path, ": the file is empty");
  }
  bytes = dist::broadcast_bytes(group, device, bytes);
  if (bytes.empty()) return std::nullopt;
  return in_file(path, [&] {
    ModelFile file = parse_model_file(bytes);
    if (!file.is_checkpoint())
      fail("expected a training checkpoint, found an exported model; resume_pth starts from one");
    return file;
  });
}

Json portable_config(const Config& config) {
  return config.values({KeyKind::kModel, KeyKind::kFeatures, KeyKind::kTraining});
}

std::vector<std::string> changed_keys(const Json& before, const Json& now) {
  std::vector<std::string> changes;
  for (const auto& [key, value] : now.items()) {
    if (before.contains(key) && before[key] != value) {
      changes.push_back(concat(key, " was ", json_text(before[key]), " and is now ", json_text(value)));
    }
  }
  return changes;
}

void check_same_model(const ModelFile& checkpoint, const Config& config) {
  const std::vector<std::string> changes =
      changed_keys(checkpoint.description.value("config", Json::object()), config.fixed_values());
  if (!changes.empty()) fail("cannot resume with another model: ", join(changes, "; "));
}

void check_same_data(const ModelFile& checkpoint, const Fingerprints& fingerprints) {
  const auto before = checkpoint.description.at("training").at("data").get<Fingerprints>();
  if (before == fingerprints) return;
  std::set<std::string> changes;
  add_differences(before, fingerprints, " is gone", changes);
  add_differences(fingerprints, before, " is new", changes);
  if (changes.empty()) changes.insert("other clips are held out for validation");
  std::vector<std::string> shown(changes.begin(), changes.end());
  shown.resize(std::min<size_t>(shown.size(), 5));
  fail("cannot resume with another data set: ", join(shown, "; "),
       changes.size() > 5 ? concat("; and ", changes.size() - 5, " more") : "",
       "\nTo go on from these weights with new data, start a new run with --resume_pth.");
}

}  // namespace kinetok::train
