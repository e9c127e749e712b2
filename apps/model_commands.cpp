#include <CLI/CLI.hpp>
#include <iostream>

#include "base/hash.h"
#include "codec/open.h"
#include "commands.h"
#include "files/model_paths.h"
#include "jobs/decode_files.h"
#include "jobs/encode_files.h"
#include "jobs/export_model.h"
#include "jobs/plan.h"
#include "jobs/run_splits.h"
#include "report/clip_page.h"
#include "report/evaluate.h"
#include "report/page.h"
#include "report/table.h"
#include "tasks/model_task.h"

namespace kinetok {
namespace {

/// The values of every flag here. Each command uses some.
struct Arguments {
  std::string model;
  std::vector<std::string> inputs;
  std::string output;
  std::string format;
  std::string weights;
  std::string device = "cpu";
  std::string skeleton;
  std::string split;
  std::string report;
  std::string stats;
  std::string data_format;
  std::string only;
  EncodeOptions encode;
  DecodeOptions decode;
  int64_t chunk = 0;
  int threads = 0;
  std::optional<double> unit_mm;
  std::optional<bool> foot_lock;
  bool skip_bad = false;
  bool json = false;
  bool force = false;
  bool half = false;
  const CLI::App* app = nullptr;

  OpenOptions open() const {
    const Weights named = weights == "ema" ? Weights::kEma : Weights::kLive;
    return {weights.empty() ? Weights::kBest : named, stats, unit_mm.value_or(0), foot_lock};
  }
  std::vector<fs::path> input_paths() const { return {inputs.begin(), inputs.end()}; }
  Request request() const {
    return {input_paths(), output, format, {.warn = stderr_logger().warn}, encode.animation, only};
  }

  /// Warns of those of `flags` that were given.
  void no_effect(std::initializer_list<const char*> flags, std::string_view why) const {
    for (const char* flag : flags) {
      const CLI::Option* option = app->get_subcommands().front()->get_option_no_throw(flag);
      if (option != nullptr && option->count() > 0) stderr_logger().warn(concat(flag, " has no effect: ", why));
    }
  }
};

/// Runs `command` of the model's own task, unless it is a tokenizer of clips. Returns whether it did.
bool hand_to_task(const Arguments& arguments, const std::map<std::string, TaskCommands>& tasks,
                  std::function<void(const TaskArguments&)> TaskCommands::* command) {
  const std::string task = task_of(arguments.model);
  if (task == "codec") return false;
  if (tasks.empty()) throw NeedsTorch{};
  if (!tasks.contains(task)) fail(arguments.model, ": the model is for ", quote(task), "; use a newer kinetok");
  arguments.no_effect({"--levels", "--beam", "--max_error", "--root_rate", "--key", "--unit_mm", "--skeleton",
                       "--stats", "--foot_lock", "--only", "--motion_only", "--half"},
                      concat("it is for tokenizers of clips, and this is a ", task, " model"));
  (tasks.at(task).*command)({arguments.model, arguments.input_paths(), arguments.output, arguments.open().weights,
                             arguments.device, arguments.threads, arguments.skip_bad, arguments.json, arguments.split,
                             arguments.report, arguments.force});
  return true;
}

/// An open model, and an engine for it on the device that was asked for.
struct Session {
  Session(const Arguments& arguments, const Program& program)
      : tokenizer(Tokenizer::open(arguments.model, arguments.open())), threads(arguments.threads) {
    if (arguments.device != "cpu" && !program.make_device_engine) throw NeedsTorch{};
    engine = arguments.device == "cpu" ? make_cpu_engine(tokenizer.model, arguments.chunk)
                                       : program.make_device_engine(tokenizer.model, arguments.device);
    if (arguments.device != "cpu") arguments.no_effect({"--chunk"}, "only the CPU's encoder is fed in chunks");
    if (!tokenizer.representation.is_array() && !arguments.encode.normalized && !tokenizer.representation.is_smpl())
      arguments.no_effect({"--key"}, "the model reads no .npz files");
    if (!tokenizer.representation.source.converts && !tokenizer.representation.has_skeleton())
      arguments.no_effect({"--joint_map", "--up_axis"}, "the model converts no clips");
    if (arguments.encode.max_error > 0)
      arguments.no_effect({"--root_rate"}, "--max_error corrects the root with the rest");
    if (!tokenizer.representation.has_skeleton()) arguments.no_effect({"--root_rate"}, "only a skeleton has a root");
  }
  Workers workers() const { return {tokenizer, *engine, threads}; }

  Tokenizer tokenizer;
  std::unique_ptr<Engine> engine;
  int threads;
};

void finish(const Arguments& arguments, const Plan& plan) {
  print_written(plan, arguments.output);
  report_jobs(plan.jobs, arguments.skip_bad);
}

void encode(const Arguments& arguments, const Session& session) {
  const Tokenizer& tokenizer = session.tokenizer;
  const bool normalized = arguments.encode.normalized;
  std::cerr << concat("applying: ", normalized ? "nothing (--normalized)" : tokenizer.preprocessing(), "\n");
  Plan plan = plan_encoding(tokenizer.representation.source, arguments.request(), normalized);
  if (extension_of(plan.jobs.front().output) == ".npy")
    arguments.no_effect({"--root_rate"}, "bare tokens have no root track");
  if (arguments.encode.max_error == 0) arguments.no_effect({"--unit_mm"}, "it is the unit of --max_error");
  if (!plan.folder.empty()) apply_run_splits(arguments.model, plan.jobs);
  EncodeOptions options = arguments.encode;
  options.force = arguments.force;
  encode_files(session.workers(), plan.jobs, options, plan.folder);
  finish(arguments, plan);
}

void decode(const Arguments& arguments, const Session& session) {
  DecodeOptions options = arguments.decode;
  options.skeleton = arguments.skeleton;
  options.force = arguments.force;
  if (options.normalized)
    arguments.no_effect({"--skeleton", "--rig", "--foot_lock"}, "--normalized writes feature frames");
  Plan plan = plan_decoding(session.tokenizer.representation.source, arguments.request(), options.normalized);
  decode_files(session.workers(), plan.jobs, options, plan.folder);
  finish(arguments, plan);
}

void eval(const Arguments& arguments, Session& session) {
  Representation& representation = session.tokenizer.representation;
  if (!arguments.skeleton.empty())
    representation =
        representation_from_json(representation.features->to_json(), {arguments.unit_mm, arguments.skeleton});
  std::vector<FoundFile> files = find_inputs(arguments.request(), representation.source);
  keep_animation(arguments.encode.animation, files);
  if (!arguments.split.empty()) keep_split(arguments.model, arguments.split, files);
  std::vector<Job> jobs = make_jobs(std::move(files));
  if (Json result = evaluate(session.workers(), jobs, arguments.encode); !result.is_null()) {
    // A checkpoint is larger than the model that it exports.
    count_model(result, std::ssize(model_file_bytes(open_model_file(arguments.model, arguments.open()))));
    std::cout << (arguments.json ? json_text(result, 2) + "\n" : evaluation_text(result)) << std::flush;
    if (!arguments.report.empty()) {
      write_report(arguments.report, arguments.model,
                   clip_page(session.workers(), jobs, arguments.encode, result, arguments.unit_mm),
                   OutputGuard(arguments.force));
    }
  }
  report_jobs(jobs, arguments.skip_bad);
}

void describe(const Arguments& arguments) {
  const Json result = inspect_any(model_by_name(arguments.model), {.rig = {.unit_mm = arguments.unit_mm},
                                                                   .data_format = arguments.data_format,
                                                                   .key = arguments.encode.key,
                                                                   .stats = arguments.stats,
                                                                   .only = arguments.only});
  std::cout << (arguments.json ? json_text(result, 2) + "\n" : fields_text(result)) << std::flush;
  const Json problems = result.value("problems", Json::array());
  if (problems.empty() || (arguments.skip_bad && result["clips"] > 0)) return;
  if (problems.size() == 1) fail(problems.front().get<std::string>());
  fail(arguments.model, ": ", problems.size(), " files cannot be used");
}

std::vector<std::string> clip_format_names() {
  std::vector<std::string> names = written_extensions();
  for (std::string& name : names) name.erase(0, 1);
  return names;
}

void add_key_flag(CLI::App& command, Arguments& arguments) {
  command.add_option("--key", arguments.encode.key, "The array to read from .npz files");
}

void add_unit_flag(CLI::App& command, Arguments& arguments, const char* description) {
  command.add_option("--unit_mm,--unit-mm", arguments.unit_mm, description)->check(CLI::Range(1e-9, 1e9));
}

void add_force_flag(CLI::App& command, Arguments& arguments) {
  command.add_flag("--force", arguments.force, kForceHelp);
}

void add_stats_flag(CLI::App& command, Arguments& arguments) {
  command.add_option("--stats", arguments.stats,
                     "Normalise with data_stats.pth, or Mean.npy and Std.npy, or their folder");
}

void add_open_flags(CLI::App& command, Arguments& arguments) {
  add_stats_flag(command, arguments);
  command.add_option("--weights", arguments.weights, "A checkpoint's weights (default: whichever validated better)")
      ->check(CLI::IsMember({"live", "ema"}));
}

CLI::App* add_command_with_model(CLI::App& app, const char* name, const char* description, const char* inputs,
                                 const std::shared_ptr<Arguments>& arguments, const Program& program,
                                 const std::function<void(const Arguments&, Session&)>& run) {
  CLI::App* command = app.add_subcommand(name, description);
  add_model_flag(*command, arguments->model,
                 "humanoid (the default), humanoid_hands, a model file, a checkpoint or a run folder");
  command->add_option("inputs", arguments->inputs, inputs)->required();
  add_open_flags(*command, *arguments);
  command->add_option("--threads", arguments->threads, "Threads (default: one for each CPU)")
      ->check(CLI::Range(0, 4096));
  command->add_option("--device", arguments->device, "Where the network runs")->check(CLI::IsMember({"cpu", "cuda"}));
  command->add_flag("--skip_bad,--skip-bad", arguments->skip_bad, "Succeed even if some files cannot be used");
  command->callback([arguments, &program, run] {
    arguments->model = model_or_default(arguments->model).string();
    Session session(*arguments, program);
    run(*arguments, session);
  });
  return command;
}

void add_foot_lock_flag(CLI::App& command, Arguments& arguments) {
  command.add_flag("--foot_lock,--foot-lock,!--no_foot_lock,!--no-foot-lock", arguments.foot_lock,
                   "Hold planted feet still, or do not (default: as the model says)");
}

void add_rate_flags(CLI::App& command, EncodeOptions& options) {
  command.add_option("--levels", options.levels, "Use only the first so many levels")->check(CLI::Range(1, 1 << 20));
  command.add_option("--joint_map,--joint-map", options.joint_map, "For clips of another rig: as in convert");
  command.add_option("--up_axis,--up-axis", options.up_axis, "For clips of another rig (default: detected)")
      ->check(CLI::IsMember({"x", "y", "z", "-x", "-y", "-z"}, CLI::ignore_case));
  command.add_option("--animation", options.animation, "The one clip to take of glTF and FBX files");
  command.add_flag("--motion_only,--motion-only", options.motion_only,
                   "Leave a file's other large arrays, such as dmpls, out of the .ktk file");
  command.add_option("--beam", options.beam, "Search the levels jointly, keeping so many choices")
      ->check(CLI::Range(1, 256));
  command
      .add_option("--max_error,--max-error", options.max_error,
                  "Keep every point of a .ktk file within so many mm (arrays: in their units)")
      ->check(CLI::PositiveNumber);
  command
      .add_option("--root_rate,--root-rate", options.root_bits_per_second,
                  "Most bit/s for a .ktk file's root track (default: 150; from 30 up if the tokens hold the path)")
      ->check(CLI::Range(0.0, 1e9));
}

}  // namespace

void add_model_commands(CLI::App& app, const Program& program, const std::map<std::string, TaskCommands>& tasks) {
  const auto arguments = std::make_shared<Arguments>(Arguments{.app = &app});

  CLI::App* command = app.add_subcommand("export", "Write the model of a checkpoint or run as one file");
  command->add_option("source", arguments->model, "A checkpoint, a run folder, a model or a PyTorch .pth")->required();
  command
      ->add_option("-o,--output", arguments->output,
                   "MODEL.safetensors, MODEL.pth, a mask model's .npz, or with --format a folder")
      ->required();
  command->add_option("--format", arguments->format, "Write a folder that this project's code loads")
      ->check(CLI::IsMember({"momask", "t2mgpt"}));
  command->add_flag("--half", arguments->half,
                    "Round the weights to float16, for half the size and slightly other tokens");
  add_open_flags(*command, *arguments);
  add_force_flag(*command, *arguments);
  command->footer("Example: kinetok export run -o model.safetensors");
  command->callback([arguments, &tasks] {
    if (arguments->format.empty() && hand_to_task(*arguments, tasks, &TaskCommands::export_model)) return;
    const uint64_t hash = export_model(arguments->model, arguments->output, arguments->open(), arguments->format,
                                       arguments->force, arguments->half);
    std::cout << concat(arguments->output, ": model ", hash_text(hash), "\n");
  });

  command = add_command_with_model(app, "encode", "Turn clips into tokens", "Clips, or folders of them", arguments,
                                   program, encode);
  command->add_option("-o,--output", arguments->output, "OUT.ktk, OUT.npy or a folder")->required();
  command->add_option("--format", arguments->format, "For a folder (default: ktk)")
      ->check(CLI::IsMember({"ktk", "npy"}));
  add_rate_flags(*command, arguments->encode);
  add_key_flag(*command, *arguments);
  add_only_flag(*command, arguments->only);
  add_unit_flag(*command, *arguments, "Millimetres per file unit in --max_error (default: the model's)");
  command->add_option("--chunk", arguments->chunk, "Feed the encoder so many frames at a time")
      ->check(CLI::Range(1, 1 << 30));
  command->add_flag("--normalized", arguments->encode.normalized, "Inputs are feature frames in the network's units");
  add_force_flag(*command, *arguments);
  command->footer("Example: kinetok encode walk.fbx -o tokens.npy");

  command = add_command_with_model(app, "decode", "Turn tokens into clips",
                                   ".ktk or .npy files or folders of them, or tokens as JSON or text", arguments,
                                   program, decode);
  command->add_option("-o,--output", arguments->output, "OUT.bvh, OUT.glb, OUT.vrma, OUT.npy, OUT.npz or a folder")
      ->required();
  command->add_option("--format", arguments->format, "For a folder (default: the form that the clip came in)")
      ->check(CLI::IsMember(clip_format_names()));
  command->add_option("--skeleton", arguments->skeleton, "A clip whose bone lengths the result takes");
  command->add_option("--rig", arguments->decode.rig,
                      "A humanoid to retarget to; for OUT.glb, a glTF or VRM character");
  command->add_option("--joint_map,--joint-map", arguments->decode.joint_map, "With --rig: as in convert");
  add_foot_lock_flag(*command, *arguments);
  command->add_option("--frames", arguments->decode.frames, "Keep only the first so many frames")
      ->check(CLI::Range(1, 1 << 30));
  command->add_flag("--normalized", arguments->decode.normalized, "Write feature frames in the network's units");
  command->add_flag("--flat", arguments->decode.flat, "Tokens lie step after step along the last axis");
  command
      ->add_option("--levels", arguments->decode.levels, "With --flat, the tokens in a step; else how many to decode")
      ->check(CLI::Range(1, 1 << 20));
  add_force_flag(*command, *arguments);
  command->footer("Example: kinetok decode -m model.safetensors walk.ktk -o walk.bvh");

  command = add_command_with_model(app, "eval", "Measure error and size on clips", "Clips, or folders of them",
                                   arguments, program, eval);
  add_rate_flags(*command, arguments->encode);
  add_foot_lock_flag(*command, *arguments);
  command->add_option("--split", arguments->split, "Only the clips of this split")
      ->check(CLI::IsMember({"train", "val", "test"}));
  add_key_flag(*command, *arguments);
  add_only_flag(*command, arguments->only);
  add_unit_flag(*command, *arguments, "Millimetres per file unit in the errors (default: the model's)");
  command->add_option("--skeleton", arguments->skeleton, "A BVH skeleton, for AMASS-style errors in millimetres");
  command->add_flag("--json", arguments->json, "Print JSON, with figures for each clip too");
  command->add_option("--report", arguments->report,
                      "Also write NAME.html with the figures, and NAME_with_clips.html, which plays the worst clips");
  add_force_flag(*command, *arguments);
  command->footer("Example: kinetok eval -m model.safetensors clips/val --report report.html");
  command->callback([arguments, &program, &tasks, command] {
    if (command->count("--report") > 0) check_report_name(arguments->report);
    if (!arguments->report.empty()) check_pages(arguments->report, OutputGuard(arguments->force));
    arguments->model = model_or_default(arguments->model).string();
    if (hand_to_task(*arguments, tasks, &TaskCommands::eval)) return;
    Session session(*arguments, program);
    eval(*arguments, session);
  });

  command = app.add_subcommand("inspect", "Describe a model, a run, a .ktk file or clips");
  command->add_option("path", arguments->model, "A file or a folder")->required();
  command->add_flag("--json", arguments->json, "Print JSON");
  add_key_flag(*command, *arguments);
  add_only_flag(*command, arguments->only);
  add_stats_flag(*command, *arguments);
  add_unit_flag(*command, *arguments, "Millimetres per file unit (default: detected)");
  command->add_option("--data_format,--data-format", arguments->data_format, "Which files of an audio2photoreal folder")
      ->check(CLI::IsMember({"pose", "face"}));
  command->add_flag("--skip_bad,--skip-bad", arguments->skip_bad, "Succeed even if some files cannot be used");
  command->footer("Example: kinetok inspect clips");
  command->callback([arguments] { describe(*arguments); });
}

}  // namespace kinetok
