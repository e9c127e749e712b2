#pragma once

#include <functional>
#include <string>

namespace kinetok {

/// Where a long operation sends what the user should read. Library code prints nothing by itself.
struct Notes {
  std::function<void(const std::string&)> info = [](const std::string&) {};
  std::function<void(const std::string&)> warn = [](const std::string&) {};
};

}  // namespace kinetok
