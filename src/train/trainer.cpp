#include "train/trainer.h"

#include <torch/utils.h>

#include <chrono>

#include "base/hash.h"
#include "base/private_paths.h"
#include "files/model_paths.h"
#include "train/checkpoint.h"
#include "train/run_folder.h"
#include "train/stepper.h"
#include "train/stop_signal.h"
#include "train/training_watch.h"

namespace kinetok::train {
namespace {

/// Checking for a stop request waits for the device, so it is not done in every step.
constexpr int64_t kStepsBetweenChecks = 10;
constexpr int64_t kMaxSkippedInARow = 10;

WatchOptions watch_options(const LoopOptions& loop, const Task& task) {
  const CodebookSizes sizes = task.codebook_sizes();
  return {task.score_name(), sizes.codes, loop.batch_size * sizes.vectors_per_sample, loop.warm_up_iter};
}

/// A COCO file may name its images by absolute paths, which a checkpoint must not pass on. Each such "SPLIT/PATH"
/// becomes "SPLIT/FILE HASH", with the hash of the path.
std::map<std::string, std::string> without_absolute_names(const std::map<std::string, std::string>& fingerprints) {
  std::map<std::string, std::string> result;
  for (const auto& [key, hash] : fingerprints) {
    const size_t start = key.find('/') + 1;
    const std::string name = key.substr(start);
    const std::string shown = without_absolute_folders(name);
    result[shown == name ? key : concat(key.substr(0, start), shown, " ", hash_text(hash_bytes(name)))] = hash;
  }
  return result;
}

class Trainer {
 public:
  Trainer(const Config& config, Task& task, dist::Group& group, torch::Device device, RunLog& log)
      : config_(config),
        loop_(config.read<LoopOptions>()),
        task_(task),
        group_(group),
        device_(device),
        log_(log),
        stepper_(loop_, task, group, device),
        watch_(watch_options(loop_, task)) {}

  void begin(const std::optional<ModelFile>& checkpoint) {
    if (checkpoint) {
      in_file(loop_.out_dir, [&] { reading_json("the checkpoint", [&] { resume(*checkpoint); }); });
    }
    if (group_.rank() == 0) {
      folder_.emplace(loop_.out_dir, config_.saved_values(), stepper_.step());
      log_.attach(*folder_ / kLogFile);
      for_each_record(*folder_ / kMetricsFile, [&](const Json& earlier) { watch_.observe(earlier); });
    }
    if (!checkpoint) stepper_.start();
  }

  TrainingOutcome run() {
    const StopOnSignal signals;
    const int64_t last = loop_.last_step();
    log_.start_progress(stepper_.step());
    start_timing();
    const auto due = [&](int64_t every) { return stepper_.step() % every == 0 || stepper_.step() == last; };
    const auto stopped = [&] {
      return TrainingOutcome{
          concat(loop_.out_dir, ": stopped and saved at step ", stepper_.step(), "; --resume continues"), false};
    };
    if (validation_is_owed_) {
      if (!validate()) return stopped();
      save(kLastCheckpoint);
    }
    while (stepper_.step() < last) {
      stepper_.advance(stop_was_signalled());
      bool stopping = due(kStepsBetweenChecks) && check_health();
      log_.progress(stepper_.step(), last);
      if (due(loop_.print_iter)) report();
      validation_is_owed_ = due(loop_.eval_iter);
      if (validation_is_owed_ && !stopping) stopping = !validate();
      if (stopping || due(loop_.save_iter.value_or(loop_.eval_iter))) save(kLastCheckpoint);
      if (stopping && (stepper_.step() < last || validation_is_owed_)) return stopped();
    }
    const std::string trained = concat(loop_.out_dir, ": trained for ", count_text(stepper_.step(), "step"));
    if (best_.is_null()) return {trained};
    return {concat(trained, "; the best validation ", task_.score_name(), " is ", best_["score"].get<double>(),
                   ", at step ", best_["step"].get<int64_t>(), " with ", best_["weights"].get<std::string>(),
                   " weights")};
  }

 private:
  void resume(const ModelFile& checkpoint) {
    ModelFile recorded{checkpoint.description};
    Json& data = recorded.description.at("training").at("data");
    data = without_absolute_names(data.get<std::map<std::string, std::string>>());
    check_same_data(recorded, without_absolute_names(task_.fingerprints()));
    stepper_.restore(checkpoint);
    best_ = checkpoint.description.at("training").at("best");
    validation_is_owed_ = checkpoint.description["training"].value("validation_is_owed", false);
    better_weights_ = checkpoint.description.at("weights").get<std::string>();
    validation_ = checkpoint.description.at("validation");
    if (!best_.is_null() && !validation_.at("live").contains(task_.score_name())) {
      log_.info(concat("the best checkpoint is chosen anew, by ", task_.score_name()));
      best_ = Json();
    }
    log_.info(concat("resuming from step ", stepper_.step()));
    for (const std::string& change : changed_keys(checkpoint.description.at("config"), portable_config(config_)))
      log_.info(change);
  }

  /// Warns of skipped steps, and throws if training has diverged. Returns whether a stop was requested.
  bool check_health() {
    const Health health = stepper_.health();
    if (health.longest_streak >= kMaxSkippedInARow) {
      fail("training has diverged: by step ", stepper_.step(), ", the ", health.loss_was_finite ? "gradient" : "loss",
           " was not finite in ", health.longest_streak, " steps in a row, which were skipped\nLower lr (", loop_.lr,
           ") or set grad_clip", loop_.precision == Precision::kBfloat16 ? ", or try precision fp32" : "", ".");
    }
    if (health.skipped > skipped_) {
      log_.warn(concat("skipped ", count_text(health.skipped - skipped_, "step"), " before step ", stepper_.step() + 1,
                       ": the loss or its gradient was not finite"));
    }
    skipped_ = health.skipped;
    return health.stop_requested;
  }

  void record_metrics(Json record) {
    if (!folder_) return;
    if (const std::string warning = watch_.observe(record); !warning.empty()) {
      log_.warn(warning);
      record["warning"] = warning;
    }
    folder_->add_metrics(record);
  }

  void start_timing() {
    timed_from_ = std::chrono::steady_clock::now();
    timed_step_ = stepper_.step();
  }

  void report() {
    const int64_t step = stepper_.step();
    const std::map<std::string, double> metrics = stepper_.take_metrics();
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - timed_from_).count();
    const double step_ms = 1e3 * seconds / static_cast<double>(step - timed_step_);
    start_timing();
    if (!folder_) return;
    Json record = metrics;
    record.update({{"step", step},
                   {"split", "train"},
                   {"lr", loop_.learning_rate(step)},
                   {"step_ms", step_ms},
                   {"skipped", skipped_}});
    record_metrics(std::move(record));
    const auto perplexity = metrics.find("perplexity_1");
    log_.info(concat("step ", step, "/", loop_.last_step(), ": loss ", fixed_text(metrics.at("loss"), 4),
                     perplexity == metrics.end() ? "" : ", perplexity " + fixed_text(perplexity->second, 0), ", ",
                     fixed_text(step_ms, 1), " ms a step, ", log_.time_left(), " left"));
  }

  /// Whether any rank has been asked to stop.
  bool any_rank_stops() const {
    const torch::Tensor requests = torch::full({1}, stop_was_signalled() ? 1.0F : 0.0F, device_);
    group_.sum(requests);
    return requests.item<float>() > 0;
  }

  /// False if a request to stop cut it short. A resumed run then starts with it.
  bool validate() {
    const auto began = std::chrono::steady_clock::now();
    const torch::NoGradGuard no_grad;
    torch::nn::Module& model = *task_.model();
    nn::State live = nn::state_of(model);
    for (auto& [name, tensor] : live) tensor = tensor.clone();
    model.eval();
    Json figures{{"step", stepper_.step()}, {"live", task_.validate(group_)}};
    stepper_.ema().copy_to(model);
    figures["ema"] = task_.validate(group_);
    nn::load_state(model, live);
    model.train();
    if (any_rank_stops()) return false;
    validation_ = std::move(figures);
    validation_is_owed_ = false;

    const auto score_of = [&](const std::string& weights) {
      const auto value = validation_[weights][task_.score_name()].get<double>();
      return std::isfinite(value) ? value : HUGE_VAL;
    };
    better_weights_ = score_of("ema") < score_of("live") ? "ema" : "live";
    const bool improved = score_of(better_weights_) < (best_.is_null() ? HUGE_VAL : best_["score"].get<double>());
    log_.info(concat("step ", stepper_.step(), ": validation ", task_.score_name(), " ", score_of("live"), " (live), ",
                     score_of("ema"), " (ema)", improved ? "; the best so far" : ""));
    for (const char* weights : {"live", "ema"}) {
      Json record = validation_[weights];
      record.update({{"step", stepper_.step()}, {"split", "val"}, {"weights", weights}});
      record_metrics(std::move(record));
    }
    if (improved) {
      best_ = {{"score", score_of(better_weights_)}, {"step", stepper_.step()}, {"weights", better_weights_}};
      save(kBestCheckpoint);  // before the last checkpoint records it, so a kill in between repeats this step
    }
    timed_from_ += std::chrono::steady_clock::now() - began;
    return true;
  }

  void save(const char* name) const {
    if (!folder_) return;
    ModelFile file = task_.describe();
    file.description.update({{"config", portable_config(config_)},
                             {"weights", better_weights_},
                             {"validation", validation_},
                             {"training", {{"best", best_}, {"data", without_absolute_names(task_.fingerprints())}}}});
    if (validation_is_owed_) file.description["training"]["validation_is_owed"] = true;
    file.description.update(task_.decoding_defaults(validation_.is_null() ? Json() : validation_.at(better_weights_)));
    stepper_.save(file);
    write_file(*folder_ / name, model_file_bytes(file));
  }

  const Config& config_;
  LoopOptions loop_;
  Task& task_;
  dist::Group& group_;
  torch::Device device_;
  RunLog& log_;
  Stepper stepper_;
  TrainingWatch watch_;
  std::optional<RunFolder> folder_;
  Json best_;
  Json validation_;  // the latest
  bool validation_is_owed_ = false;
  std::string better_weights_ = "live";
  int64_t skipped_ = 0;
  std::chrono::steady_clock::time_point timed_from_;
  int64_t timed_step_ = 0;
};

}  // namespace

TrainingOutcome train_task(const Config& config, Task& task, const std::optional<ModelFile>& checkpoint,
                           dist::Group& group, torch::Device device, RunLog& log) {
  Trainer trainer(config, task, group, device, log);
  try {
    trainer.begin(checkpoint);
    return trainer.run();
  } catch (const Error& error) {
    log.error(error.what());
    throw;
  }
}

}  // namespace kinetok::train
