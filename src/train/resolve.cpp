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

/// A run or model from before a preset changed goes on with the preset as it was, which is kept as NAME_v1.
Json preset_since(const Config& config, const std::string& name, const Json& earlier) {
  Json keys = config.preset_or_file(name);
  if (!earlier.is_object() || !Config::is_preset(name + "_v1")) return keys;
  // The first release knew no overlap, and every preset that has changed since has one.
  if (earlier.value("overlap", Json(0)) != 0) return keys;
  return config.preset_or_file(name + "_v1");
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
  const auto has = [&](std::initializer_list<const char*> keys) {
    return std::ranges::any_of(keys, [&](const char* key) { return flags.contains(key); });
  };
  // A command from audio2photoreal's README has a flag of its own beside the sizes of its network, and none of ours.
  if (has({"data_format", "add_frame_cond", "dataname"}) && has({"code_dim", "output_emb_width", "depth"}) &&
      !has({"stride", "step_rate", "hidden_width"}) &&
      flags.value("arch", Json("temporal_vertex")) == "temporal_vertex") {
    return "audio2photoreal";
  }
  Config given = default_config(types);
  given.set(flags);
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
  Json earlier;
  if (std::error_code ignored; resume && fs::exists(own, ignored)) {
    earlier = config.preset_or_file(own);
    config.set(earlier);
  } else if (given.read<DataOptions>().data_root.empty()) {
    fail_usage("--data_root is required: a folder of clips", resume ? concat(" (", out_dir, " holds no run yet)") : "");
  } else {
    earlier = config_of_model(given.read<LoopOptions>().resume_pth);
    if (name.empty()) name = implied_preset(types, flags);
  }
  if (!name.empty()) config.set(preset_since(config, name, earlier));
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
