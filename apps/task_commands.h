#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/file.h"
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
};

/// `eval` and `export` for a kind of model that only LibTorch runs. They print their results.
struct TaskCommands {
  std::function<void(const TaskArguments&)> eval;
  std::function<void(const TaskArguments&)> export_model;
};

/// Each adds its own subcommands.
TaskCommands add_mask_commands(CLI::App& app);
TaskCommands add_lift_commands(CLI::App& app);

}  // namespace kinetok
