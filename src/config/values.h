#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"

/// Reads the value of one config key, as people type it. Errors say what was expected, and leave the key to the caller.
namespace kinetok {

struct Allowed {
  double least = 0;
  double most = 1e15;
  std::vector<std::string> choices;  // for text; empty allows any
  std::optional<double> implied;     // for a name that comes without "=NUMBER"
  bool is_path = false;              // that a run records as absolute, so that it can be resumed from any folder
  bool data_decides = false;         // if it is null, so that a resumed run need not give it
};

void read_value(const Json& json, const Allowed& allowed, double& value);
void read_value(const Json& json, const Allowed& allowed, int64_t& value);
void read_value(const Json& json, const Allowed& allowed, bool& value);
void read_value(const Json& json, const Allowed& allowed, std::string& value);
/// Also "100,200" and "100 200".
void read_value(const Json& json, const Allowed& allowed, std::vector<int64_t>& value);
/// Also "name=2,other=3".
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
