#include <CLI/CLI.hpp>
#include <iostream>

#include "commands.h"
#include "dist/launcher.h"
#include "dist/placement.h"
#include "dist/time_limit.h"
#include "files/system.h"
#include "nn/engine.h"
#include "program.h"
#include "report/table.h"
#include "scene_commands.h"
#include "tasks/tasks.h"
#include "tools.h"
#include "train/run.h"

namespace kinetok {
namespace {

struct Arguments {
  std::vector<std::string> all;
  std::string config;
  bool resume = false;
  bool prepare_only = false;
  int ranks = 1;
  std::string demo_folder = "kinetok_demo";
  std::string shape = "pose";
  bool json = false;
};

void run_train(const Arguments& arguments, const Json& flags) {
  const Config config = train::resolve_config(task_types(), arguments.config, flags, arguments.resume);
  if (arguments.ranks > 1 && std::getenv(dist::kStoreFileVariable) == nullptr) {
    if (dist::find_placement([](const char* name) { return std::getenv(name); }).size > 1) {
      fail_usage("--nproc starts ranks, but torchrun or srun has already started them; leave it out");
    }
    // The ranks have printed their own errors.
    if (const int status = dist::launch_ranks(system::own_program(), arguments.all, arguments.ranks); status != 0)
      std::exit(status);
    return;
  }
  const std::string outcome = arguments.prepare_only ? train::prepare_training(task_types(), config, arguments.resume)
                                                     : train::run_training(task_types(), config, arguments.resume);
  if (!outcome.empty()) std::cout << outcome << '\n';
}

/// With the values of the preset that the rest of the command line would run.
std::string train_help(const CLI::App& command) {
  const Config config = train::default_config(task_types());
  const CLI::results_t& named = command.get_option("--config")->results();
  const std::string preset =
      named.empty() ? train::implied_preset(task_types(), config.parse_flags(command.remaining())) : named.back();
  return config.help(preset.empty() ? "motion" : preset) +
         "\n--from is short for --resume_pth.\nExample: kinetok train --from humanoid --data_root clips --out_dir run";
}

std::map<std::string, TaskCommands> add_torch_commands(CLI::App& app, Arguments& arguments) {
  const auto add = [&](const std::string& name, const std::string& footer,
                       const std::function<void(const Json&)>& run) {
    CLI::App* command = add_torch_command(app, name);
    command->allow_extras()->footer(footer)->callback(
        [command, run] { run(train::default_config(task_types()).parse_flags(command->remaining())); });
    return command;
  };

  CLI::App* command = add("demo", "It also takes the keys of train.\nExample: kinetok demo --out_dir /tmp/demo",
                          [&](const Json& flags) { run_demo(arguments.demo_folder, flags, std::cout); });
  command->add_option("--out_dir,--out-dir", arguments.demo_folder, "A new folder")->capture_default_str();

  command = add("train", "", [&](const Json& flags) { run_train(arguments, flags); });
  command->footer([command] { return train_help(*command); });
  command->add_option("--config", arguments.config, "An args.json file or a preset (default: the data chooses)");
  command->add_flag("--resume", arguments.resume, "Continue the run in --out_dir, if there is one");
  command->add_flag("--prepare_only,--prepare-only", arguments.prepare_only,
                    "Read the clips into the feature cache, for a later run with the same flags, and stop");
  command->add_option("--nproc", arguments.ranks, "Ranks to start on this machine")->check(CLI::Range(1, 1024));

  command =
      add("bench", "It also takes the keys of train, after the shape.\nExample: kinetok bench pose --json --threads 1",
          [&](const Json& flags) {
            const Json result =
                (Config::is_preset(arguments.shape) && arguments.shape != "mesh" ? run_preset_bench : run_bench)(
                    arguments.shape, flags);
            std::cout << (arguments.json ? json_text(result) + "\n" : fields_text(result));
          });
  command->add_option("shape", arguments.shape, "The size of a temporal_vertex model; or a preset, with --data_root")
      ->check(CLI::IsMember({"pose", "mesh", "wide", "temporal_vertex", "motion", "motion_lm", "motion_large"}))
      ->capture_default_str();
  command->validate_positionals()->add_flag("--json", arguments.json, "Print JSON");
  add_camera_commands(app);
  std::map<std::string, TaskCommands> tasks;
  for (const train::TaskType& type : task_types()) {
    if (type.add_commands != nullptr) tasks[type.name] = type.add_commands(*add_torch_command(app, type.name));
  }
  return tasks;
}

}  // namespace
}  // namespace kinetok

int main(int argc, char** argv) {
  kinetok::Arguments arguments{{argv, argv + argc}};
  const int status = kinetok::run_program(
      argc, argv,
      {[&](CLI::App& app) { return kinetok::add_torch_commands(app, arguments); }, kinetok::nn::make_torch_engine});
  if (kinetok::dist::has_abandoned_threads()) std::_Exit(status);
  return status;
}
