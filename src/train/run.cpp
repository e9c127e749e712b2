#include <ATen/Parallel.h>
#include <torch/utils.h>

#include <cstdlib>

#include "base/hash.h"
#include "base/thread_pool.h"
#include "codec/open.h"
#include "dist/connect.h"
#include "train/checkpoint.h"
#include "train/codec_task.h"
#include "train/commands.h"
#include "train/device.h"
#include "train/run_folder.h"
#include "train/tensors.h"
#include "train/trainer.h"

namespace kinetok::train {
namespace {

int threads_for(const Config& config, const dist::Placement& place) {
  if (config.threads > 0) return static_cast<int>(config.threads);
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return at::get_num_threads();
  return std::max(1, thread_count(0) / place.local_size);
}

/// Weights only make sense on the features that they were trained on, so a run takes those along with them.
void inherit_features(const ModelFile& source, Corpus& corpus) {
  corpus.representation = representation_from_json(source.description.at("representation"));
  const int64_t width = corpus.representation->features();
  const auto mean = source.tensor(kMeanTensor, {width}).values();
  const auto scale = source.tensor(kScaleTensor, {width}).values();
  corpus.mean.assign(mean.begin(), mean.end());
  corpus.scale.assign(scale.begin(), scale.end());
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

std::string summary_of(const data::FeatureSet& features) {
  const auto frames = [&](const std::vector<std::span<const float>>& runs) {
    int64_t values = 0;
    for (const std::span<const float> run : runs) values += std::ssize(run);
    return values / features.representation->features();
  };
  return concat(count_text(std::ssize(features.fingerprints), "clip"), ": ",
                count_text(frames(features.train), "frame"), " to train on, ", frames(features.val), " to validate on");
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
    const std::string preset = list_corpus(given.corpus_options()).preset;
    set_keys(config, read_config(preset.empty() ? "temporal_vertex" : preset));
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
  std::optional<ModelFile> start;
  if (checkpoint) {
    check_same_model(*checkpoint, config);
  } else if (!config.resume_pth.empty()) {
    start = open_model_file(config.resume_pth);
  } else if (resume) {
    log.info(concat(config.out_dir, " holds no checkpoint yet; starting from the beginning"));
  }

  const CorpusOptions options = config.corpus_options();
  Corpus corpus = list_corpus(options);
  if (checkpoint) inherit_features(*checkpoint, corpus);
  if (start && !start->description.value("foreign", false)) {
    inherit_features(*start, corpus);
    log.info(concat("features as in ", config.resume_pth, ": ", corpus.representation->summary()));
  }
  const Json settings{to_json(config, KeyKind::kFeatures), config.stats, config.skeleton};
  const data::FeatureCache features(std::move(corpus), options, {config.cache_dir, settings}, log.notes());
  const int64_t width = features.representation->features();
  if (config.nb_joints.value_or(width) != width) {
    fail(config.data_root, ": nb_joints is ", config.nb_joints.value_or(0), ", but the clips have ", width,
         " features a frame");
  }
  config.nb_joints = width;

  torch::manual_seed(config.seed);
  const std::unique_ptr<Task> task = make_codec_task(config, features, group, device);
  if (start) in_file(config.resume_pth, [&] { nn::load_state(*task->model(), view_state(start->tensors, "")); });
  check_ranks_agree(config, *task, group, device);
  features.release_temporary();
  log.info(summary_of(features));
  log.info(concat("training ", config.arch, " on ", config.device, ": ", count_text(group.size(), "rank"), " with ",
                  count_text(at::get_num_threads(), "thread"), " each, ",
                  count_text(config.batch_size * config.grad_accum * group.size(), "window"), " a step"));
  const std::string outcome = train_task(config, *task, checkpoint, group, device, log);
  return place.rank == 0 ? outcome : "";
}

}  // namespace kinetok::train
