#pragma once

#include <map>
#include <set>

#include "config/keys.h"

namespace kinetok {

/// A training run's settings: a checked value for every key of every owner.
class Config {
 public:
  /// Keys start at their defaults, which are audio2photoreal's where it has them. No two owners may share a key.
  explicit Config(std::vector<KeyOwner> owners);

  /// Sets the keys of a flat object. Numbers and booleans may be written as text, and null means the default.
  void set(const Json& values);
  void make_paths_absolute();

  /// An owner's options. Its keys count as used from then on.
  template <class Options>
  Options read() const {
    Options options;
    KeyList list;
    options.declare(list);
    fill(list);
    return options;
  }
  /// The keys that are not at their defaults, and that nothing has read.
  std::vector<std::string> unused_keys() const;
  /// Says that keys which were read have no effect all the same.
  void set_aside(std::initializer_list<const char*> keys, const std::string& why) const;
  /// The keys that the user chose, as a preset's do not have to suit the data.
  void note_given(const Json& values);
  /// For each of those that is unused or was set aside, a sentence that says why it has no effect.
  std::vector<std::string> idle_keys(const std::string& why_unused) const;

  const Json& values() const { return values_; }
  /// As a file holds them, which `preset_or_file` reads back.
  Json saved_values() const;
  Json values(std::initializer_list<KeyKind> kinds) const;
  /// What a run must share with the one that it resumes.
  Json fixed_values() const;

  /// `--KEY VALUE`, `--KEY=VALUE`, `--LIST A B` and `--SWITCH` words as an object for `set`.
  Json parse_flags(const std::vector<std::string>& words) const;
  static bool is_preset(const std::string& name);
  /// A built-in preset's keys, or those of a file.
  Json preset_or_file(const std::string& name) const;
  /// Every key with its meaning and its value under `preset`, and the presets.
  std::string help(const std::string& preset = "") const;

 private:
  class Declared;
  void fill(const KeyList& list) const;

  std::vector<KeyOwner> owners_;
  Json defaults_;
  Json values_;
  std::set<std::string> given_;
  mutable std::set<std::string> used_;
  mutable std::map<std::string, std::string> set_aside_;
};

}  // namespace kinetok
