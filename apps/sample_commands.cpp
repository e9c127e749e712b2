#include <CLI/CLI.hpp>
#include <iostream>

#include "commands.h"
#include "report/page.h"
#include "report/score.h"
#include "report/view.h"

namespace kinetok {
namespace {

struct SampleArguments {
  std::string model;
  std::vector<std::string> inputs;
  std::vector<std::string> real;
  std::string output;
  std::string stats;
  SampleOptions samples;
  std::optional<bool> foot_lock;
  int threads = 0;
  bool skip_bad = false;
  bool json = false;
  bool force = false;
};

void view_samples(const SampleArguments& arguments, SampleReader& reader) {
  check_report_name(arguments.output);
  const OutputGuard guard(arguments.force);
  guard.check(arguments.output);
  const std::vector<Job> found =
      reader.find({arguments.inputs.begin(), arguments.inputs.end()}, {.warn = stderr_logger().warn});
  std::vector<Job> jobs(std::min(found.size(), ClipGrid::kMostClips));
  for (size_t i = 0; i < jobs.size(); ++i) jobs[i] = found[i * found.size() / jobs.size()];
  reader.survey(jobs);
  ClipGrid grid(jobs.size());
  grid.leave_out(found.size() - jobs.size());
  for_each_job(jobs, 1, [&](size_t i) {
    for (const Sample& sample : reader.read(jobs[i])) grid.add(sample);
  });
  for (const std::string& line : grid.omissions()) stderr_logger().warn(line);
  if (grid.size() > 0) {
    guard.write(arguments.output, page_text(grid.contents()));
    std::cout << concat(arguments.output, ": ", count_text(std::ssize(grid), "clip"), "\n") << std::flush;
  }
  report_jobs(jobs, arguments.skip_bad);
}

void score_samples(const SampleArguments& arguments, SampleReader& reader) {
  const Logger logger{.warn = stderr_logger().warn};
  std::vector<Job> jobs = reader.find({arguments.real.begin(), arguments.real.end()}, logger);
  const size_t real = jobs.size();
  for (Job& job : reader.find({arguments.inputs.begin(), arguments.inputs.end()}, logger))
    jobs.push_back(std::move(job));
  const Json scores =
      score(reader, std::span(jobs).first(real), std::span(jobs).subspan(real), arguments.threads, logger);
  std::cout << (arguments.json ? json_text(scores, 2) + "\n" : score_text(scores)) << std::flush;
  report_jobs(jobs, arguments.skip_bad);
}

CLI::App* add_sample_command(CLI::App& app, const char* name, const char* description,
                             const std::shared_ptr<SampleArguments>& arguments,
                             void (*run)(const SampleArguments&, SampleReader&)) {
  CLI::App* command = app.add_subcommand(name, description);
  SampleOptions& samples = arguments->samples;
  CLI::Option* model =
      add_model_flag(*command, arguments->model, "The model that decodes any tokens (default: humanoid)");
  command->add_option("--stats", arguments->stats, "The statistics of a model that has none")->needs(model);
  command->add_flag("--flat", samples.decode.flat, "Tokens lie step after step along the last axis");
  command->add_option("--levels", samples.decode.levels, "With --flat, the tokens in a step; else how many to decode")
      ->check(CLI::Range(1, 1 << 20));
  command->add_flag("--foot_lock,--foot-lock,!--no_foot_lock,!--no-foot-lock", arguments->foot_lock,
                    "Hold the planted feet of decoded tokens still, or do not (default: as the model says)");
  command->add_option("--unit_mm,--unit-mm", samples.unit_mm, "Millimetres per file unit (default: detected)")
      ->check(CLI::Range(1e-9, 1e9));
  command->add_option("--fps", samples.fps, "The rate of arrays (default: 20 for HumanML3D's, else 30)")
      ->check(CLI::Range(0.1, 1e4));
  add_only_flag(*command, samples.only);
  command->add_flag("--skip_bad,--skip-bad", arguments->skip_bad, "Succeed even if some files cannot be used");
  command->callback([arguments, run] {
    const Tokenizer tokenizer = Tokenizer::open(model_or_default(arguments->model),
                                                {.stats = arguments->stats, .foot_lock = arguments->foot_lock});
    SampleReader reader(tokenizer, arguments->samples);
    run(*arguments, reader);
  });
  return command;
}

}  // namespace

void add_sample_commands(CLI::App& app) {
  const auto arguments = std::make_shared<SampleArguments>();
  CLI::App* command =
      add_sample_command(app, "view", "Write a page that plays clips or tokens", arguments, view_samples);
  command->add_option("inputs", arguments->inputs, "Clips, tokens, or folders of them")->required();
  command->add_option("-o,--output", arguments->output, "FILE.html")->required();
  command->add_option("--animation", arguments->samples.animation, "The one clip to take of glTF and FBX files");
  command->add_flag("--force", arguments->force, kForceHelp);
  command->footer("Example: kinetok view -m run generated -o generated.html");

  command = add_sample_command(app, "score", "Compare generated clips with real ones", arguments, score_samples);
  command->add_option("--real", arguments->real, "A folder of real clips")->required();
  command->add_option("--generated", arguments->inputs, "A folder of clips or tokens")->required();
  command->add_option("--threads", arguments->threads, "Threads (default: one for each CPU)")
      ->check(CLI::Range(0, 4096));
  command->add_flag("--json", arguments->json, "Print JSON");
  command->footer("Example: kinetok score -m run --real clips --generated generated");
}

}  // namespace kinetok
