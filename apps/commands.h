#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "codec/engine.h"
#include "jobs/plan.h"
#include "train/task_commands.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class Option;
}  // namespace CLI

namespace kinetok {

/// What differs between the two programs. `kinetok` hands its whole command line to `kinetok-torch` wherever that one
/// would use LibTorch.
struct Program {
  /// Adds the subcommands that need LibTorch, and returns what they offer to `eval` and `export`, by the name of the
  /// task. Absent in `kinetok`.
  std::function<std::map<std::string, TaskCommands>(CLI::App&)> add_torch_commands;
  /// Absent in `kinetok`.
  std::function<std::unique_ptr<Engine>(const Model&, const std::string& device)> make_device_engine;
};

/// Parses, runs, prints any error, and returns the exit status.
int run_program(int argc, char** argv, const Program& program);

/// Adds a subcommand that `kinetok` lists and `kinetok-torch` runs.
CLI::App* add_torch_command(CLI::App& app, const std::string& name);

/// Thrown to have `kinetok-torch` run the command.
struct NeedsTorch {};

/// Prints warnings and errors. Throws if a job failed, unless others did not and the user allows it.
void report_jobs(std::span<const Job> jobs, bool skip_bad);

/// Prints how much the jobs wrote, and where.
void print_written(const Plan& plan, const fs::path& output);

void add_convert_command(CLI::App& app);
/// Adds `view` and `score`.
void add_sample_commands(CLI::App& app);

/// Adds `export`, `encode`, `decode`, `eval` and `inspect`.
void add_model_commands(CLI::App& app, const Program& program, const std::map<std::string, TaskCommands>& tasks);

/// Adds `-m`. `model` stays empty only if the flag is not given, and `model_or_default` is then the shipped model.
CLI::Option* add_model_flag(CLI::App& command, std::string& model, const std::string& description);
fs::path model_or_default(const std::string& model);

/// Adds `--only`, which chooses among the formats of a folder.
void add_only_flag(CLI::App& command, std::string& formats);

}  // namespace kinetok
