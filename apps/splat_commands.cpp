#include <CLI/CLI.hpp>

#include "base/bytes.h"
#include "files/output_guard.h"
#include "scene/splat_file.h"
#include "scene_commands.h"

namespace kinetok {
namespace {

struct SplatArguments {
  std::string input;
  std::string output;
  scene::SplatOptions options;
  bool float64 = false;
  bool force = false;
};

void export_splats(const SplatArguments& arguments) {
  expect_extension(arguments.output, {".ply"});
  const OutputGuard guard(arguments.force, {arguments.input});
  guard.check(arguments.output);
  const MappedFile input(arguments.input);
  AtomicFile output(arguments.output);
  const Npy gaussians = in_file(arguments.input, [&] { return parse_npy(input.bytes()); });
  const int64_t kept = in_file(arguments.input, [&] {
    return scene::stream_splats(gaussians, arguments.options, [&](std::string_view piece) { output.write(piece); });
  });
  guard.commit(output);
  const int64_t pruned = element_count(gaussians.shape) / gaussians.shape.back() - kept;
  std::cout << concat(arguments.output, ": ", count_text(kept, "Gaussian"), " of degree ",
                      scene::splat_degree(gaussians.shape.back()), pruned > 0 ? concat(", ", pruned, " pruned") : "",
                      "\n");
}

template <class T>
void import_splats(const SplatArguments& arguments) {
  expect_extension(arguments.output, {".npy"});
  const OutputGuard guard(arguments.force, {arguments.input});
  guard.check(arguments.output);
  const Array<T> gaussians =
      in_file(arguments.input, [&] { return scene::parse_splats<T>(MappedFile(arguments.input).bytes()); });
  AtomicFile output(arguments.output);
  output.write(npy_header(concat("<f", sizeof(T)), gaussians.shape()));
  output.write(bytes_of(gaussians.values()));
  guard.commit(output);
  std::cout << concat(arguments.output, ": ", count_text(gaussians.rows(), "Gaussian"), " of degree ",
                      scene::splat_degree(gaussians.row_size()), "\n");
}

}  // namespace

void add_splat_commands(CLI::App& app) {
  const auto arguments = std::make_shared<SplatArguments>();
  CLI::App* splat = app.add_subcommand("splat", "Turn Gaussian splats into PLY files, and back")->require_subcommand(1);
  splat->footer("Example: kinetok splat export gaussians.npy -o scene.ply");

  CLI::App* command = splat->add_subcommand("export", "Write the binary PLY that viewers read");
  command->add_option("gaussians", arguments->input, "A .npy array, [N, 11 + 3 (degree + 1)^2]")->required();
  command->add_option("-o,--output", arguments->output, "OUT.ply")->required();
  command->add_option("--opacity_threshold,--opacity-threshold", arguments->options.opacity_threshold,
                      "Leave out fainter Gaussians");
  command->add_option("--scale", arguments->options.scale, "Multiply positions and lengths by this");
  command->add_flag("--force", arguments->force, kForceHelp);
  command->footer("Example: kinetok splat export gaussians.npy -o scene.ply --opacity_threshold 0.01");
  command->callback([arguments] { export_splats(*arguments); });

  command = splat->add_subcommand("import", "Read a PLY file of Gaussians into an array");
  command->add_option("ply", arguments->input, "IN.ply")->required();
  command->add_option("-o,--output", arguments->output, "GAUSSIANS.npy")->required();
  command->add_flag("--float64", arguments->float64, "Keep the logits of opacities that float32 rounds towards 1");
  command->add_flag("--force", arguments->force, kForceHelp);
  command->footer("Example: kinetok splat import scene.ply -o gaussians.npy");
  command->callback(
      [arguments] { arguments->float64 ? import_splats<double>(*arguments) : import_splats<float>(*arguments); });
}

}  // namespace kinetok
