#include <ATen/Parallel.h>
#include <torch/utils.h>

#include <cstdlib>

#include "base/hash.h"
#include "base/thread_pool.h"

#include "dist/connect.h"
#include "masks/mask_files.h"
#include "report/page.h"
#include "scene/lift_data.h"
#include "train/checkpoint.h"

#include "train/commands.h"
#include "train/device.h"
#include "train/run_folder.h"
#include "train/run_report.h"
#include "train/tasks.h"
#include "train/trainer.h"

namespace kinetok::train {
namespace {

int threads_for(const Config& config, const dist::Placement& place) {
  if (config.threads > 0) return static_cast<int>(config.threads);
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return at::get_num_threads();
  return std::max(1, thread_count(0) / place.local_size);
}

/// Ranks that disagreed about these would wait for each other in different places.
void check_ranks_agree(const Config& config, const Task& task, dist::Group& group, torch::Device device) {
  Json own = portable_config(config);
  own["the hash of the data"] = hash_text(hash_bytes(json_text(task.fingerprints())));
  const std::vector<std::string> changes =
      changed_keys(parse_json(dist::broadcast_bytes(group, device, json_text(own))), own);
  if (!changes.empty()) fail("rank ", group.rank(), " differs from rank 0: ", join(changes, "; "));
  const torch::Tensor barrier = torch::zeros({1}, torch::device(device));
  group.sum(barrier);
  synchronize(device);
}

/// Clips come first: a folder of meshes may hold their textures.
std::string preset_for(const Config& given) {
  if (extension_of(given.data_root) == ".json" || extension_of(given.data_root) == ".png") return "mask";
  try {
    const bool lifting = scene::is_lifting_file(find_clips(given.data_root, given.data_format).front().path);
    return lifting ? "lift" : list_corpus(given.corpus_options()).preset;
  } catch (const Error&) {
    if (masks::holds_pngs(given.data_root)) return "mask";
    throw;
  }
}

std::unique_ptr<Task> make_task(const TaskInputs& inputs) {
  if (inputs.config.arch == "mask") return make_mask_task(inputs);
  if (inputs.config.arch == "lift") return make_lift_task(inputs);
  return make_codec_task(inputs);
}

/// The model is saved by now, so nothing that goes wrong here fails the run.
void write_run_report(const Config& config, const Task& task, RunLog& log) {
  const fs::path folder = config.out_dir;
  try {
    fs::remove(folder / kReportFile);  // it would describe an earlier checkpoint
    Json page = task.report_page(folder);
    if (page.is_null()) page = held_out_page(config, task.fingerprints(), at::get_num_threads());
    write_report(folder / kReportFile, folder, std::move(page));
    log.info(concat("wrote ", folder / kReportFile));
  } catch (const std::exception& error) {
    log.warn(concat("the run is complete, but has no report: ", error.what()));
  }
}

}  // namespace

Config resolve_config(const std::string& config_name, const Json& flags, bool resume) {
  Config given;
  const Json named = config_name.empty() ? Json::object() : read_config(config_name);
  set_keys(given, named);
  set_keys(given, flags);
  if (given.out_dir.empty()) fail_usage("--out_dir is required: the folder for this run's files");

  Config config;
  const fs::path own = fs::path(given.out_dir) / kArgsFile;
  if (std::error_code ignored; resume && fs::exists(own, ignored)) {
    set_keys(config, read_config(own));
  } else if (given.data_root.empty()) {
    fail_usage("--data_root is required: a folder of clips",
               resume ? concat(" (", given.out_dir, " holds no run yet)") : "");
  } else if (config_name.empty()) {
    set_keys(config, read_config(preset_for(given)));
  }
  set_keys(config, named);
  set_keys(config, flags);
  // A run can then be resumed from any folder.
  for (std::string* path : {&config.data_root, &config.val_root, &config.cache_dir, &config.stats, &config.skeleton}) {
    if (!path->empty()) *path = fs::absolute(*path).lexically_normal();
  }
  return config;
}

std::string run_training(Config config, bool resume) {
  const dist::Placement place = dist::find_placement([](const char* name) { return std::getenv(name); });
  const torch::Device device = choose_device(config.device, place.local_rank);
  const c10::DeviceGuard own_device(device);
  at::set_num_threads(threads_for(config, place));
  RunLog log(/*silent=*/place.rank != 0);
  if (place.rank == 0 && !resume) refuse_existing_run(config.out_dir);
  const std::unique_ptr<dist::Group> connected =
      place.size > 1 ? dist::connect(place, device, config.dist_timeout) : nullptr;
  dist::Group& group = connected ? *connected : dist::single_process();

  const std::optional<ModelFile> checkpoint = resume ? read_checkpoint(config.out_dir, group, device) : std::nullopt;
  if (checkpoint) {
    check_same_model(*checkpoint, config);
  } else if (resume && config.resume_pth.empty()) {
    log.info(concat(config.out_dir, " holds no checkpoint yet; starting from the beginning"));
  }

  torch::manual_seed(config.seed);
  const std::unique_ptr<Task> task = make_task({config, checkpoint, group, device, log});
  check_ranks_agree(config, *task, group, device);
  task->on_ranks_ready();
  log.info(concat("training ", config.arch, " on ", config.device, ": ", count_text(group.size(), "rank"), " with ",
                  count_text(at::get_num_threads(), "thread"), " each, ",
                  count_text(config.batch_size * config.grad_accum * group.size(), "window"), " a step"));
  const TrainingOutcome outcome = train_task(config, *task, checkpoint, group, device, log);
  if (place.rank != 0) return "";
  if (outcome.finished) write_run_report(config, *task, log);
  return outcome.line;
}

}  // namespace kinetok::train
