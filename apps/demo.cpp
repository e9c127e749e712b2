#include "clips/formats/table.h"
#include "jobs/export_model.h"
#include "motion/synthetic.h"
#include "report/evaluate.h"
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

}  // namespace

std::string run_demo(const fs::path& folder, const Json& flags) {
  constexpr uint64_t kClips = 160;
  const fs::path unseen = folder / "unseen.bvh";
  const fs::path tokens = folder / "unseen.ktk";
  const fs::path decoded = folder / "unseen_decoded.bvh";
  const fs::path model = folder / "model.safetensors";
  Json keys{{"data_root", (folder / "clips").string()},
            {"out_dir", (folder / "run").string()},
            {"total_iter", 700},
            {"eval_iter", 400}};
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
  const std::string outcome = train::run_training(task_types(), config, /*resume=*/false);
  export_model(run, model);

  const Codec codec = Codec::open(model);
  codec.encode(unseen, tokens, {});
  codec.decode(tokens, decoded);
  std::vector<Job> jobs = make_jobs({{unseen}});
  const Json evaluation = evaluate({*Tokenizer::of(codec), *make_cpu_engine(codec.model())}, jobs, {});
  if (!jobs.front().error.empty()) fail(jobs.front().error);
  const fs::path report = run / train::kReportFile;
  return concat(outcome, "\n\nA clip that training never saw: ", evaluation_text(evaluation), "\n", unseen, " (",
                fs::file_size(unseen), " bytes) -> ", tokens, " (", fs::file_size(tokens), " bytes) -> ", decoded,
                "\nThe model is ", model, ".\n",
                fs::is_regular_file(report) ? concat("To watch it at work, open ", report, " in a browser.\n") : "");
}

}  // namespace kinetok
