#include "train/options.h"
#include "train/run.h"
#include "train/run_folder.h"

namespace kinetok::train {
namespace {

std::string preset_for(const TaskTypes& types, const Config& given) {
  for (const TaskType& type : types) {
    if (std::string preset = type.preset_for(given); !preset.empty()) return preset;
  }
  fail(given.read<DataOptions>().data_root, ": no preset suits this data; give --config");
}

}  // namespace

Config default_config(const TaskTypes& types) {
  std::vector<std::string> choices;
  std::vector<KeyOwner> owners{key_owner<DataOptions>(), key_owner<WindowOptions>()};
  for (const TaskType& type : TaskTypes(types.rbegin(), types.rend())) {
    choices.insert(choices.end(), type.architectures.begin(), type.architectures.end());
    owners.insert(owners.end(), type.keys.begin(), type.keys.end());
  }
  owners.insert(owners.begin(), {key_owner<LoopOptions>(), key_owner(ArchOptions{choices})});
  return Config(std::move(owners));
}

Config resolve_config(const TaskTypes& types, const std::string& config_name, const Json& flags, bool resume) {
  Config config = default_config(types);
  const Json named = config_name.empty() ? Json::object() : config.preset_or_file(config_name);
  Config given = config;
  given.set(named);
  given.set(flags);
  const std::string out_dir = given.read<LoopOptions>().out_dir;
  if (out_dir.empty()) fail_usage("--out_dir is required: the folder for this run's files");

  const fs::path own = fs::path(out_dir) / kArgsFile;
  if (std::error_code ignored; resume && fs::exists(own, ignored)) {
    config.set(config.preset_or_file(own));
  } else if (given.read<DataOptions>().data_root.empty()) {
    fail_usage("--data_root is required: a folder of clips", resume ? concat(" (", out_dir, " holds no run yet)") : "");
  } else if (config_name.empty()) {
    config.set(config.preset_or_file(preset_for(types, given)));
  }
  config.set(named);
  config.set(flags);
  config.make_paths_absolute();
  return config;
}

}  // namespace kinetok::train
