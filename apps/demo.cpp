#include "clip_io/clip_formats.h"
#include "files/model_paths.h"
#include "jobs/export_model.h"
#include "motion/skeleton/synthetic.h"
#include "report/evaluate.h"
#include "report/page.h"
#include "tasks/tasks.h"
#include "tools.h"
#include "train/options.h"
#include "train/run.h"
#include "train/run_folder.h"

namespace kinetok {
namespace {

void write_made_clip(const fs::path& path, Activity activity, uint64_t seed, int64_t frames) {
  write_clip(path, Clip::of(synthetic_clip(activity, seed, frames)));
}

/// The made-up clips are simple enough for a short fit.
Json demo_keys() { return {{"fit_windows", 9000}, {"kmeans_iters", 5}}; }

std::string evaluation_of(const Codec& codec, const fs::path& clip) {
  std::vector<Job> jobs = make_jobs({{clip}});
  const Json evaluation = evaluate({*Tokenizer::impl(codec), *make_cpu_engine(codec.model())}, jobs, {});
  if (!jobs.front().error.empty()) fail(jobs.front().error);
  return evaluation_text(evaluation);
}

/// Takes the clip through the shipped model, and puts the result on a character.
std::string show_shipped_model(const fs::path& folder, const fs::path& clip) {
  constexpr int64_t kLevels = 6;
  const fs::path character = folder / "unseen_on_a_character.glb";
  const Codec codec = Codec::open(shipped_model());
  const Tokens tokens = codec.encode(clip, {.levels = kLevels});
  codec.decode(tokens, character, {.rig = shipped_file("figure.glb")});
  return concat("With no training, by the shipped model: ", clip, " -> ", count_text(tokens.size(), "token"), " -> ",
                character, "\nAny glTF viewer plays that file. Next, the demo trains two models of its own.\n\n");
}

/// Trains `motion_lm` briefly, and decodes the clip from a language model's fewest tokens.
std::string show_language_model_rate(const fs::path& folder, const fs::path& clip, const Json& flags) {
  const fs::path run = folder / "run_lm";
  const fs::path decoded = folder / "unseen_from_5_tokens_a_second.bvh";
  Json keys{{"data_root", (folder / "clips").string()}, {"total_iter", 200}, {"ema_decay", 0.95}};
  keys.update(demo_keys());
  keys.update(flags);
  keys["out_dir"] = run.string();
  train::run_training(task_types(), train::resolve_config(task_types(), "motion_lm", keys, /*resume=*/false),
                      /*resume=*/false);
  const Codec codec = Codec::open(run);
  const Tokens tokens = codec.encode(clip, {.levels = 1});
  codec.decode(tokens, decoded, {.skeleton = clip});
  return concat("With motion_lm, the preset for language models: ", evaluation_of(codec, clip), "\n", clip, " -> ",
                count_text(tokens.size(), "token"), " -> ", decoded, "\n");
}

}  // namespace

void run_demo(const fs::path& folder, const Json& flags, std::ostream& out) {
  constexpr uint64_t kClips = 160;
  const fs::path unseen = folder / "unseen.bvh";
  const fs::path tokens = folder / "unseen.ktk";
  const fs::path decoded = folder / "unseen_decoded.bvh";
  const fs::path model = folder / "model.safetensors";
  Json keys{{"data_root", (folder / "clips").string()},
            {"out_dir", (folder / "run").string()},
            {"total_iter", 150},
            {"eval_iter", 250}};
  keys.update(demo_keys());
  keys.update(flags);
  const Config config = train::resolve_config(task_types(), "motion", keys, /*resume=*/false);
  const fs::path run = config.read<train::LoopOptions>().out_dir;
  if (std::error_code ignored; fs::exists(folder, ignored) && !fs::is_empty(folder, ignored)) {
    fail(folder, ": it is not empty; remove it, or choose another --out_dir");
  }

  for (uint64_t seed = 0; seed < kClips; ++seed) {
    const size_t activity = seed % kActivityNames.size();
    write_made_clip(folder / "clips" / concat(kActivityNames[activity], "_", seed / kActivityNames.size(), ".bvh"),
                    static_cast<Activity>(activity), seed, 180);
  }
  write_made_clip(unseen, Activity::kTurn, kClips, 300);
  out << show_shipped_model(folder, unseen) << std::flush;
  const std::string outcome = train::run_training(task_types(), config, /*resume=*/false);
  export_model(run, model);

  const Codec codec = Codec::open(model);
  codec.encode(unseen, tokens, {});
  codec.decode(tokens, decoded);
  const fs::path report = page_with_clips(run / train::kReportFile);
  out << concat(outcome, "\n\nA clip that training never saw: ", evaluation_of(codec, unseen), "\n", unseen, " (",
                fs::file_size(unseen), " bytes) -> ", tokens, " (", fs::file_size(tokens), " bytes) -> ", decoded,
                "\nThe model is ", model, ".\n\n", show_language_model_rate(folder, unseen, flags),
                fs::is_regular_file(report) ? concat("To watch it at work, open ", report, " in a browser.\n") : "");
}

}  // namespace kinetok
