#include "files/model_paths.h"
#include "graph/model_file.h"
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

/// The keys of the run that `resume_pth` comes from; null if it is no model of ours, or says nothing of them.
Json config_of_model(const std::string& resume_pth) {
  if (resume_pth.empty()) return {};
  try {
    return parse_model_file(MappedFile(model_path(resume_pth)).bytes()).description.value("config", Json());
  } catch (const Error&) {
    return {};  // the task opens it next, in whatever format it has, and reports what is wrong with it
  }
}

/// Weights fit only the network that they were trained in, so a model's own keys take the place of a preset's, which
/// may have changed since. A key that the model does not record did not exist then, and so has its default.
Json network_keys_of(const Json& model_config, const Config& config) {
  Json keys = config.values({KeyKind::kModel});
  if (!model_config.is_object() || model_config.value("arch", Json()) != keys["arch"]) return Json::object();
  for (auto& [name, value] : keys.items()) value = model_config.value(name, Json());
  return keys;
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

std::string implied_preset(const TaskTypes& types, const Json& flags) {
  for (const TaskType& type : types) {
    if (std::string preset = type.preset_for_flags ? type.preset_for_flags(flags) : ""; !preset.empty()) return preset;
  }
  Config given = default_config(types);
  given.set(flags);
  if (const Json start = config_of_model(given.read<LoopOptions>().resume_pth);
      start.is_object() && start.value("quantizer", Json()) == "predictive")
    return "fine_tune";
  return given.read<DataOptions>().data_root.empty() ? "" : preset_for(types, given);
}

Config resolve_config(const TaskTypes& types, const std::string& config_name, const Json& flags, bool resume) {
  Config config = default_config(types);
  Config given = config;
  if (!config_name.empty()) given.set(config.preset_or_file(config_name));
  given.set(flags);
  const std::string out_dir = given.read<LoopOptions>().out_dir;
  if (out_dir.empty()) fail_usage("--out_dir is required: the folder for this run's files");

  const fs::path own = fs::path(out_dir) / kArgsFile;
  std::string name = config_name;
  if (std::error_code ignored; resume && fs::exists(own, ignored)) {
    config.set(config.preset_or_file(own));
    // The run goes on with its preset as it stored it. Another preset is applied, and then refused with what differs.
    const std::string stored = Config(config).read<LoopOptions>().preset;
    const bool same_arch =
        Config::is_preset(name) && config.preset_or_file(name).at("arch") == config.values().at("arch");
    if (same_arch && (stored.empty() || stored == name)) name.clear();
    if (!name.empty()) config.set(config.preset_or_file(name));
    config.set({{"preset", stored}, {"quiet", false}});
  } else {
    if (given.read<DataOptions>().data_root.empty())
      fail_usage("--data_root is required: a folder of clips",
                 resume ? concat(" (", out_dir, " holds no run yet)") : "");
    if (name.empty()) name = implied_preset(types, flags);
    config.set(config.preset_or_file(name));
    if (Config::is_preset(name)) {
      config.set({{"preset", name}});
      config.set(network_keys_of(config_of_model(given.read<LoopOptions>().resume_pth), config));
    }
  }
  config.set(flags);
  config.note_given(flags);
  if (!config_name.empty() && !Config::is_preset(config_name)) {
    // A run's own args.json has every key, and its preset chose most of them.
    if (const Json keys = config.preset_or_file(config_name);
        !keys.contains("dist_timeout") || !keys.contains("ema_device"))
      config.note_given(keys);
  }
  config.make_paths_absolute();
  return config;
}

}  // namespace kinetok::train
