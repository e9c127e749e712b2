#pragma once

#include <functional>
#include <string>
#include <vector>

#include "train/config_values.h"

namespace kinetok::train {

/// What changing a key changes.
enum class KeyKind : uint8_t {
  kModel,     // the network: a run cannot resume with another value
  kFeatures,  // what the network sees: nor with these
  kTraining,  // how the run goes on
  kLocal,     // nothing but this process: ranks may differ in these
};

/// One key, bound to the field that holds its value.
struct Key {
  std::string name;
  KeyKind kind;
  std::string help;
  std::function<void(const Json&)> read;
  std::function<Json()> write;
};

/// The list that drives reading, writing and help.
struct KeyList {
  /// The key takes the current `kind`.
  template <class T>
  void add(const char* name, T& field, const char* help, const Allowed& allowed = {}) {
    keys.push_back({name, kind, help,
                    [&field, allowed](const Json& json) {
                      if (json.is_null()) field = T{};
                      if (!json.is_null()) read_value(json, allowed, field);
                    },
                    [&field]() -> Json {
                      if constexpr (std::is_same_v<T, std::string>) {
                        return field.empty() ? Json() : Json(field);
                      } else if constexpr (requires { field.has_value(); }) {
                        return field ? Json(*field) : Json();
                      } else {
                        return field;
                      }
                    }});
  }

  KeyKind kind{};
  std::vector<Key> keys;
};

}  // namespace kinetok::train
