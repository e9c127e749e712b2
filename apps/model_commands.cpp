#include <CLI/CLI.hpp>
#include <iostream>

#include "base/hash.h"
#include "codec/batch.h"
#include "codec/open.h"
#include "commands.h"
#include "report/evaluate.h"
#include "report/inspect.h"
#include "report/table.h"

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
  EncodeOptions encode;
  DecodeOptions decode;
  int64_t chunk = 0;
  int threads = 0;
  std::optional<double> unit_mm;
  bool skip_bad = false;
  bool json = false;

  OpenOptions open() const {
    if (weights.empty()) return {};
    return {weights == "ema" ? Weights::kEma : Weights::kLive};
  }
  std::vector<fs::path> input_paths() const { return {inputs.begin(), inputs.end()}; }
};

/// An open model, and an engine for it on the device that was asked for.
struct Session {
  Session(const Arguments& arguments, const Program& program)
      : tokenizer(Tokenizer::open(arguments.model, arguments.open())), threads(arguments.threads) {
    if (arguments.device != "cpu" && !program.make_device_engine) throw NeedsTorch{};
    engine = arguments.device == "cpu" ? make_cpu_engine(tokenizer.model, arguments.chunk)
                                       : program.make_device_engine(tokenizer.model, arguments.device);
  }
  Workers workers() const { return {tokenizer, *engine, threads}; }

  Tokenizer tokenizer;
  std::unique_ptr<Engine> engine;
  int threads;
};

/// Prints warnings and errors. Throws if a job failed, unless others did not and the user allows it.
void report_jobs(std::span<const Job> jobs, bool skip_bad) {
  int64_t failed = 0;
  for (const Job& job : jobs) {
    for (const std::string& warning : job.warnings)
      std::cerr << concat("warning: ", job.input.path, ": ", warning, "\n");
    if (job.error.empty()) continue;
    if (jobs.size() == 1) fail(job.error);
    std::cerr << concat(skip_bad ? "warning: skipped " : "error: ", job.error, "\n");
    ++failed;
  }
  if (failed == std::ssize(jobs)) fail("all ", failed, " files failed");
  if (failed > 0 && !skip_bad)
    fail(failed, " of ", jobs.size(), " files failed, and the others are done; --skip_bad accepts that");
}

/// Runs `work` on jobs whose outputs are `-o` itself, or mirror the inputs under it.
template <class Work>
void convert(const Arguments& arguments, const Tokenizer& tokenizer, const std::vector<std::string>& readable,
             const std::vector<std::string>& writable, const std::string& usual, const Work& work) {
  std::vector<Job> jobs = make_jobs(find_files(arguments.input_paths(), readable));
  const fs::path output = arguments.output;
  const std::string format = arguments.format.empty() ? usual : "." + arguments.format;
  const bool to_file = is_file_output(output, writable);
  if (to_file && jobs.size() > 1)
    fail_usage(output, " is one file, and there are ", jobs.size(), " inputs; name a folder");
  if (to_file && !arguments.format.empty() && format != extension_of(output)) {
    fail_usage("--format ", arguments.format, " disagrees with the name ", output);
  }
  if (!to_file && output.has_extension() && !fs::is_directory(output) && !fs::is_directory(arguments.inputs.front()) &&
      jobs.size() == 1) {
    fail_usage(output, ": expected a name that ends in ", join(writable, " or "), ", or a folder (end it with /)");
  }
  mirror_outputs(jobs, output, format);
  if (to_file) jobs.front().output = output;
  work(jobs);
  if (!to_file) write_manifest(tokenizer, jobs, output);

  Job total;
  int64_t done = 0;
  for (const Job& job : jobs) {
    if (!job.error.empty()) continue;
    ++done;
    total.frames += job.frames;
    total.seconds += job.seconds;
    total.bytes += job.bytes;
  }
  if (done > 0) {
    std::cout << concat(output, ": ", count_text(done, "clip"), ", ", count_text(total.frames, "frame"));
    if (total.bytes > 0) std::cout << concat(", ", total.bytes, " bytes");
    std::cout << '\n' << std::flush;
  }
  report_jobs(jobs, arguments.skip_bad);
}

void encode(const Arguments& arguments, const Session& session) {
  const Tokenizer& tokenizer = session.tokenizer;
  const bool normalized = arguments.encode.normalized;
  std::cerr << concat("applying: ", normalized ? "nothing (--normalized)" : tokenizer.preprocessing(), "\n");
  convert(arguments, tokenizer, {normalized ? ".npy" : tokenizer.representation->extension()}, {".ktk", ".npy"}, ".ktk",
          [&](std::span<Job> jobs) { encode_files(session.workers(), jobs, arguments.encode); });
}

void decode(const Arguments& arguments, const Session& session) {
  DecodeOptions options = arguments.decode;
  options.skeleton = arguments.skeleton;
  convert(arguments, session.tokenizer, {".ktk", ".npy"}, clip_extensions(),
          options.normalized ? ".npy" : session.tokenizer.representation->extension(),
          [&](std::span<Job> jobs) { decode_files(session.workers(), jobs, options); });
}

void eval(const Arguments& arguments, Session& session) {
  auto& representation = session.tokenizer.representation;
  if (arguments.unit_mm) representation = representation->with_unit(*arguments.unit_mm);
  std::vector<FoundFile> files = find_files(arguments.input_paths(), {representation->extension()});
  if (!arguments.split.empty())
    std::erase_if(files, [&](const FoundFile& file) { return file.split != arguments.split; });
  if (files.empty()) fail("no input belongs to the split ", quote(arguments.split));
  std::vector<Job> jobs = make_jobs(std::move(files));
  const Json result = evaluate(session.workers(), jobs, arguments.encode);
  if (!result.is_null())
    std::cout << (arguments.json ? json_text(result, 2) + "\n" : evaluation_text(result)) << std::flush;
  report_jobs(jobs, arguments.skip_bad);
}

void add_weights_flag(CLI::App& command, Arguments& arguments) {
  command.add_option("--weights", arguments.weights, "A checkpoint's weights (default: whichever validated better)")
      ->check(CLI::IsMember({"live", "ema"}));
}

CLI::App* add_command_with_model(CLI::App& app, const char* name, const char* description, const char* inputs,
                                 const std::shared_ptr<Arguments>& arguments, const Program& program,
                                 const std::function<void(const Arguments&, Session&)>& run) {
  CLI::App* command = app.add_subcommand(name, description);
  command->add_option("-m,--model", arguments->model, "A model file, a checkpoint or a run folder")->required();
  command->add_option("inputs", arguments->inputs, inputs)->required();
  add_weights_flag(*command, *arguments);
  command->add_option("--threads", arguments->threads, "Threads (default: one for each CPU)")
      ->check(CLI::Range(0, 4096));
  command->add_option("--device", arguments->device, "Where the network runs")->check(CLI::IsMember({"cpu", "cuda"}));
  command->add_flag("--skip_bad,--skip-bad", arguments->skip_bad, "Succeed even if some files cannot be used");
  command->callback([arguments, &program, run] {
    Session session(*arguments, program);
    run(*arguments, session);
  });
  return command;
}

void add_rate_flags(CLI::App& command, EncodeOptions& options) {
  command.add_option("--levels", options.levels, "Use only the first so many levels")->check(CLI::Range(1, 1 << 20));
  command
      .add_option("--root_rate,--root-rate", options.root_bits_per_second, "Most bit/s for a .ktk file's root track")
      ->check(CLI::Range(0.0, 1e9))
      ->capture_default_str();
}

}  // namespace

void add_model_commands(CLI::App& app, const Program& program) {
  const auto arguments = std::make_shared<Arguments>();

  CLI::App* command = app.add_subcommand("export", "Write the model of a checkpoint or run as one file");
  command->add_option("source", arguments->model, "A checkpoint or a run folder")->required();
  command->add_option("-o,--output", arguments->output, "MODEL.safetensors")->required();
  add_weights_flag(*command, *arguments);
  command->footer("Example: kinetok export run -o model.safetensors");
  command->callback([arguments] {
    const uint64_t hash = export_model(arguments->model, arguments->output, arguments->open());
    std::cout << concat(arguments->output, ": model ", hash_text(hash), "\n");
  });

  command = add_command_with_model(app, "encode", "Turn clips into tokens", "Clips, or folders of them", arguments,
                                   program, encode);
  command->add_option("-o,--output", arguments->output, "OUT.ktk, OUT.npy or a folder")->required();
  command->add_option("--format", arguments->format, "For a folder (default: ktk)")
      ->check(CLI::IsMember({"ktk", "npy"}));
  add_rate_flags(*command, arguments->encode);
  command->add_option("--chunk", arguments->chunk, "Feed the encoder so many frames at a time")
      ->check(CLI::Range(1, 1 << 30));
  command->add_flag("--normalized", arguments->encode.normalized, "Inputs are feature frames in the network's units");
  command->footer("Example: kinetok encode -m model.safetensors clips -o tokens --format npy");

  command = add_command_with_model(app, "decode", "Turn tokens into clips", ".ktk or .npy files, or folders of them",
                                   arguments, program, decode);
  command->add_option("-o,--output", arguments->output, "OUT.bvh, OUT.npy or a folder")->required();
  command->add_option("--format", arguments->format, "For a folder (default: what the model was trained on)")
      ->check(CLI::IsMember({"bvh", "npy"}));
  command->add_option("--skeleton", arguments->skeleton, "A BVH clip whose bone lengths the result takes");
  command->add_option("--frames", arguments->decode.frames, "Keep only the first so many frames")
      ->check(CLI::Range(1, 1 << 30));
  command->add_flag("--normalized", arguments->decode.normalized, "Write feature frames in the network's units");
  command->footer("Example: kinetok decode -m model.safetensors walk.ktk -o walk.bvh");

  command = add_command_with_model(app, "eval", "Measure error and size on clips", "Clips, or folders of them",
                                   arguments, program, eval);
  add_rate_flags(*command, arguments->encode);
  command->add_option("--split", arguments->split, "Only the clips of this split: train, val or test");
  command
      ->add_option_function<double>(
          "--unit_mm,--unit-mm", [arguments](double value) { arguments->unit_mm = value; },
          "Millimetres per file unit in the errors (default: the model's)")
      ->check(CLI::Range(1e-9, 1e9));
  command->add_flag("--json", arguments->json, "Print JSON, with figures for each clip too");
  command->footer("Example: kinetok eval -m model.safetensors clips/val");

  command = app.add_subcommand("inspect", "Describe a model, a run, a .ktk file or clips");
  command->add_option("path", arguments->model, "A file or a folder")->required();
  command->add_flag("--json", arguments->json, "Print JSON");
  command->footer("Example: kinetok inspect walk.ktk");
  command->callback([arguments] {
    const Json result = inspect(arguments->model);
    std::cout << (arguments->json ? json_text(result, 2) + "\n" : fields_text(result));
  });
}

}  // namespace kinetok
