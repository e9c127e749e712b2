#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"

/// Parses the value of one config key, as users type it. Errors say what was expected; the caller adds the key's name.
namespace kinetok {

struct Allowed {
  double least = 0;
  double most = 1e15;
  std::vector<std::string> choices;  // for text; empty allows any
  std::optional<double> implied;     // the number for a map entry that is given without "=NUMBER"
  bool is_path = false;              // stored as an absolute path, so that the run can resume from any folder
  bool data_decides = false;         // null lets the data choose the value, so a resumed run need not repeat it
  bool is_model = false;             // a path, or the name of a shipped model
};

void read_value(const Json& json, const Allowed& allowed, double& value);
void read_value(const Json& json, const Allowed& allowed, int64_t& value);
void read_value(const Json& json, const Allowed& allowed, bool& value);
void read_value(const Json& json, const Allowed& allowed, std::string& value);
/// Also accepts "100,200" and "100 200".
void read_value(const Json& json, const Allowed& allowed, std::vector<int64_t>& value);
/// Also accepts "name=2,other=3".
void read_value(const Json& json, const Allowed& allowed, std::map<std::string, double>& value);

template <class T>
void read_value(const Json& json, const Allowed& allowed, std::optional<T>& value) {
  if (json == "auto") {
    value.reset();
  } else {
    read_value(json, allowed, value.emplace());
  }
}

}  // namespace kinetok
