#include "config/config.h"

#include "config/presets.h"
#include "files/file.h"
#include "files/model_paths.h"

namespace kinetok {

/// Every owner's keys, bound to default options.
class Config::Declared : public KeyList {
 public:
  explicit Declared(const std::vector<KeyOwner>& owners) {
    for (const KeyOwner& owner : owners) options_.push_back(owner.declare(*this));
  }

 private:
  std::vector<std::shared_ptr<void>> options_;
};

Config::Config(std::vector<KeyOwner> owners) : owners_(std::move(owners)), defaults_(Json::object()) {
  const Declared declared(owners_);
  for (const Key& key : declared.keys) {
    if (!defaults_.emplace(key.name, key.write()).second) fail("the key ", quote(key.name), " has two owners");
  }
  values_ = defaults_;
}

void Config::set(const Json& values) {
  const Declared declared(owners_);
  for (const auto& [typed, value] : values.items()) {
    std::string name = typed;
    std::ranges::replace(name, '-', '_');
    const auto key = std::ranges::find(declared.keys, name, &Key::name);
    if (key == declared.keys.end()) {
      std::vector<std::string> names = names_of(declared.keys);
      names.insert(names.begin(), {"config", "resume", "nproc"});
      fail_usage("unknown key ", quote(typed), "; did you mean ", quote(nearest_word(name, names)), "?");
    }
    try {
      key->read(value.is_null() || value == "null" || value == "None" ? defaults_[name] : value);
    } catch (const Error& error) {
      fail_usage(name, ": ", error.what());
    }
    values_[name] = key->write();
  }
}

void Config::make_paths_absolute() {
  const Declared declared(owners_);
  for (const Key& key : declared.keys) {
    Json& value = values_[key.name];
    if (key.allowed.is_model && !value.is_null()) value = model_by_name(value.get<std::string>()).string();
    if (key.allowed.is_path && !value.is_null())
      value = fs::absolute(value.get<std::string>()).lexically_normal().string();
  }
}

void Config::fill(const KeyList& list) const {
  for (const Key& key : list.keys) {
    if (!values_.contains(key.name)) fail("the key ", quote(key.name), " is read, but its owner is not listed");
    key.read(values_[key.name]);
    used_.insert(key.name);
  }
}

std::vector<std::string> Config::unused_keys() const {
  std::vector<std::string> names;
  for (const auto& [name, value] : values_.items()) {
    if (value != defaults_[name] && !used_.contains(name)) names.push_back(name);
  }
  return names;
}

void Config::mark_ignored(std::initializer_list<const char*> keys, const std::string& why) const {
  for (const char* key : keys) ignored_.emplace(key, why);
}

void Config::note_given(const Json& values) {
  for (const auto& [typed, value] : values.items()) {
    std::string name = typed;
    std::ranges::replace(name, '-', '_');
    given_.insert(name);
  }
}

std::vector<std::string> Config::idle_keys(const std::string& why_unused) const {
  std::vector<std::string> lines;
  for (const std::string& name : given_) {
    const auto aside = ignored_.find(name);
    if (values_[name] == defaults_[name] || (used_.contains(name) && aside == ignored_.end())) continue;
    lines.push_back(concat(name, " has no effect: ", aside != ignored_.end() ? aside->second : why_unused));
  }
  return lines;
}

Json Config::saved_values() const {
  Json saved = values_;
  for (Json& value : saved) {
    if (value.is_string()) value = name_to_json(value.get<std::string>());
  }
  return saved;
}

Json Config::values(std::initializer_list<KeyKind> kinds) const {
  const Declared declared(owners_);
  Json json = Json::object();
  for (const Key& key : declared.keys) {
    if (std::ranges::count(kinds, key.kind) > 0) json[key.name] = values_[key.name];
  }
  return json;
}

Json Config::fixed_values() const {
  const Declared declared(owners_);
  Json json = values({KeyKind::kModel, KeyKind::kFeatures});
  for (const Key& key : declared.keys) {
    if (key.allowed.data_decides && values_[key.name].is_null()) json.erase(key.name);
  }
  return json;
}

Json Config::parse_flags(const std::vector<std::string>& words) const {
  Json values = Json::object();
  for (size_t i = 0; i < words.size();) {
    const std::string& flag = words[i++];
    if (!flag.starts_with("--")) fail_usage("expected a flag such as --data_root, found ", quote(flag));
    const size_t equals = std::min(flag.find('='), flag.size());
    std::string name = flag.substr(2, equals - 2);
    std::ranges::replace(name, '-', '_');
    if (name == "from") name = "resume_pth";
    std::vector<std::string> given;
    if (equals < flag.size()) given.push_back(flag.substr(equals + 1));
    while (i < words.size() && !words[i].starts_with("--")) given.push_back(words[i++]);

    const Json usual = defaults_.value(name, Json(false));  // `set` reports an unknown key
    if (given.empty() && usual.is_boolean()) given.emplace_back("true");
    if (given.size() != 1 && !usual.is_structured() && defaults_.contains(name)) {
      fail_usage("--", name, " takes one value; found ", given.size());
    }
    values[name] = join(given, ",");
  }
  return values;
}

bool Config::is_preset(const std::string& name) {
  return std::ranges::any_of(kPresets, [&](const auto& preset) { return preset.first == name; });
}

Json Config::preset_or_file(const std::string& name) const {
  std::vector<std::string> names;
  for (const auto& [preset, text] : kPresets) {
    if (preset == name) return parse_json(text);
    names.emplace_back(preset);
  }
  std::error_code ignored;
  if (!fs::exists(name, ignored)) {
    fail_usage("--config ", name, ": there is no such file or preset; the presets are ", join(names, ", "));
  }
  return in_file(name, [&] {
    Json values = parse_json(MappedFile(name).bytes());
    if (!values.is_object()) fail("expected an object of keys and values");
    for (Json& value : values) {
      if (value.is_string()) value = name_from_json(value.get<std::string>());
    }
    try {
      Config(*this).set(values);
    } catch (const UsageError& error) {
      fail_usage(name, ": ", error.what());
    }
    return values;
  });
}

std::string Config::help(const std::string& preset) const {
  constexpr size_t kNameColumns = 20;
  Config shown = *this;
  if (!preset.empty()) shown.set(preset_or_file(preset));
  std::vector<std::string> topics;
  std::map<std::string, std::string> lines;
  for (const KeyOwner& owner : owners_) {
    if (!lines.contains(owner.topic)) topics.push_back(owner.topic);
    const Declared declared({owner});
    for (const Key& key : declared.keys) {
      const Json& value = shown.values_[key.name];
      lines[owner.topic] +=
          concat("  ", key.name, std::string(kNameColumns - std::min(key.name.size(), kNameColumns - 1), ' '), key.help,
                 value.empty() ? "" : " [" + json_text(value) + "]", "\n");
    }
  }
  std::string text =
      concat("Keys, in a config file or as --KEY VALUE", preset.empty() ? "" : ", with the values of " + preset, ":\n");
  for (const std::string& topic : topics) text += concat(topic, ":\n", lines[topic]);
  text += "Presets:";
  for (const auto& [name, keys] : kPresets) text += concat(" ", name);
  return text + "\n";
}

}  // namespace kinetok
