#pragma once

#include <functional>
#include <iostream>
#include <string>
#include <vector>

#include "base/logger.h"
#include "files/file.h"
#include "kinetok/runtime/model.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace kinetok {

/// The flags of `eval` and `export` that mean something for every kind of model.
struct TaskArguments {
  fs::path model;
  std::vector<fs::path> inputs;
  fs::path output;
  Weights weights = Weights::kBest;
  std::string device;
  int threads = 0;
  bool skip_bad = false;
  bool json = false;
  std::string split;
  fs::path report;  // empty for none
  bool force = false;
};

/// `eval` and `export` for a kind of model that only LibTorch runs. They print their results.
struct TaskCommands {
  std::function<void(const TaskArguments&)> eval;
  std::function<void(const TaskArguments&)> export_model;
};

/// The help text of `--force`, which every command that writes files has.
constexpr const char* kForceHelp = "Replace a file that kinetok did not write, or that has changed since";

inline Logger stderr_logger() {
  return {[](const std::string& text) { std::cerr << text + "\n"; },
          [](const std::string& text) { std::cerr << "warning: " + text + "\n"; }};
}

}  // namespace kinetok
