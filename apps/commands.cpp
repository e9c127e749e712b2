#include "commands.h"

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <map>
#include <set>

#include "base/fail.h"
#include "base/platform.h"
#include "corpus/warning_log.h"
#include "files/model_paths.h"
#include "kernels/instruction_set.h"
#include "program.h"
#include "scene_commands.h"

namespace kinetok {
namespace {

const std::map<std::string, std::string>& torch_commands() {
  static const std::map<std::string, std::string> commands{
      {"demo", "Make clips, train on them and round-trip a new one"},
      {"train", "Train a tokenizer on a folder of clips"},
      {"mask", "Turn masks into PaliGemma's tokens, and back"},
      {"lift", "Turn 2D keypoints into 3D poses"},
      {"camera", "Normalise and resample cameras, cast rays, and film clips"},
      {"bench", "Time training, encoding and decoding on this machine"}};
  return commands;
}

/// Prints footers as they are. Some versions of CLI11 rewrap them, which breaks up tables and examples.
class HelpFormatter : public CLI::Formatter {
 public:
  std::string make_footer(const CLI::App* /*app*/) const override { return {}; }
  std::string make_help(const CLI::App* app, std::string name, CLI::AppFormatMode mode) const override {
    std::string help = Formatter::make_help(app, std::move(name), mode);
    if (mode == CLI::AppFormatMode::Sub) return help;
    help.erase(help.find_last_not_of(" \n") + 1);
    return concat(help, "\n\n", app->get_footer(), "\n");
  }
};

int parse_and_run(int argc, char** argv, const Program& program) {
  if (const char* name = std::getenv("KINETOK_ISA")) kernels::use_instruction_set(name);
  if (!program.add_torch_commands && argc > 1 && torch_commands().contains(argv[1])) throw NeedsTorch{};

  CLI::App app("Turns motion into discrete tokens and back.", "kinetok");
  app.allow_windows_style_options(false);  // or a path that starts with a slash is taken for a flag
  app.formatter(std::make_shared<HelpFormatter>());
  app.set_version_flag("--version", [] {
    return concat("kinetok " KINETOK_VERSION "\nLibTorch: " KINETOK_LIBTORCH "\ninstruction set: ",
                  kernels::instruction_set());
  });
  app.footer("Example: kinetok train --data_root clips --out_dir run\nEach command has its own --help.");
  app.require_subcommand(1);
  std::map<std::string, TaskCommands> tasks;
  if (program.add_torch_commands) {
    tasks = program.add_torch_commands(app);
  } else {
    for (const auto& [name, description] : torch_commands()) app.add_subcommand(name, description);
  }
  add_model_commands(app, program, tasks);
  add_convert_command(app);
  add_sample_commands(app);
  add_splat_commands(app);

  if (argc > 1 && argv[1][0] != '-') {
    std::vector<std::string> names;
    for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
    if (std::ranges::count(names, argv[1]) == 0) {
      fail_usage("unknown command ", quote(argv[1]), "; did you mean ", quote(nearest_word(argv[1], names)), "?");
    }
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ParseError& error) {
    const auto used = app.get_subcommands();
    fail_usage(error.what(), "\nSee: kinetok ", used.empty() ? "" : used.front()->get_name() + " ", "--help");
  }
  if (!std::cout.flush()) fail("cannot write to standard output");
  return 0;
}

}  // namespace

CLI::App* add_torch_command(CLI::App& app, const std::string& name) {
  return app.add_subcommand(name, torch_commands().at(name));
}

void print_written(const Plan& plan, const fs::path& output) {
  std::vector<Written> files;
  for (const Job& job : plan.jobs) files.insert(files.end(), job.written.begin(), job.written.end());
  Written total;
  for (const Written& file : files) {
    total.frames += file.frames;
    total.bytes += file.bytes;
  }
  if (!files.empty()) {
    std::string where = written_path(output).string();
    if (plan.folder.empty() && files.front().path != plan.jobs.front().output)  // the items of a batch
      where = concat(written_path(files.front().path),
                     files.size() > 1 ? concat(" to ", written_path(files.back().path)) : "");
    std::cout << concat(where, ": ", count_text(std::ssize(files), "clip"), ", ", count_text(total.frames, "frame"),
                        total.bytes > 0 ? concat(", ", total.bytes, " bytes") : "", "\n")
              << std::flush;
  }
}

void report_jobs(std::span<const Job> jobs, bool skip_bad) {
  int64_t failed = 0;
  WarningLog warnings;
  std::set<std::string> matches;
  for (const Job& job : jobs) {
    std::vector<Warning> others;
    for (const Warning& warning : job.warnings) {
      if (warning.kind != Warning::Kind::kMatched) {
        others.push_back(warning);
      } else if (matches.insert(warning.text).second) {
        stderr_logger().info(concat(job.input.path, ": ", warning.text));
      }
    }
    warnings.add(job.input, others);
  }
  for (const std::string& line : warnings.lines()) stderr_logger().warn(line);
  for (const Job& job : jobs) {
    if (job.error.empty()) continue;
    if (jobs.size() == 1) fail(job.error);
    std::cerr << concat(skip_bad ? "warning: skipped " : "error: ", job.error, "\n");
    ++failed;
  }
  if (failed == std::ssize(jobs)) fail("all ", failed, " files failed");
  if (failed > 0 && !skip_bad)
    fail(failed, " of ", jobs.size(), " files failed, and the others are done; --skip_bad accepts that");
}

int run_program(int argc, char** argv, const Program& program) {
  // Each step and each clip frees what the next one allocates. Handing that back to the system costs page faults.
  platform::tune_allocator();
#ifdef SIGXFSZ
  std::signal(SIGXFSZ, SIG_IGN);  // a file size limit is then a failed write, like a full disk
#endif
  const auto report = [](std::string_view message, int status) {
    // A program that runs this one, as Python's `train` does, can ask for errors apart from the log.
    if (const char* file = std::getenv("KINETOK_ERROR_FILE")) {
      std::ofstream(file, std::ios::app) << concat(message, "\n");
    } else {
      std::cerr << concat("error: ", message, "\n");
    }
    return status;
  };
  try {
    try {
      return parse_and_run(argc, argv, program);
    } catch (const NeedsTorch&) {
      become_torch_program(argv);
    }
  } catch (const UsageError& error) {
    return report(error.what(), 2);
  } catch (const Error& error) {
    return report(error.what(), 1);
  } catch (const std::bad_alloc&) {
    return report("out of memory", 1);
  } catch (const std::exception& error) {
    const std::string_view message = error.what();  // LibTorch's go on with a backtrace
    return report(message.substr(0, message.find('\n')), 1);
  }
}

CLI::Option* add_model_flag(CLI::App& command, std::string& model, const std::string& description) {
  // An empty name is usually a shell variable that was never set.
  return command.add_option("-m,--model", model, description)->check([](const std::string& name) {
    return name.empty() ? "expected a model, found an empty name" : "";
  });
}

fs::path model_or_default(const std::string& model) { return model.empty() ? shipped_model() : fs::path(model); }

void add_only_flag(CLI::App& command, std::string& formats) {
  command.add_option("--only", formats, "Take only these formats from folders, as bvh,glb (default: all)");
}

}  // namespace kinetok
