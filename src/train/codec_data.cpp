#include "codec/open.h"
#include "train/codec_task.h"
#include "train/tasks.h"
#include "train/tensors.h"

namespace kinetok::train {
namespace {

/// Weights only make sense on the features that they were trained on, so a run takes those along with them.
void inherit_features(const ModelFile& source, Corpus& corpus) {
  corpus.representation = representation_from_json(source.description.at("representation"));
  const int64_t width = corpus.representation->features();
  const auto mean = source.tensor(kMeanTensor, {width}).values();
  const auto scale = source.tensor(kScaleTensor, {width}).values();
  corpus.mean.assign(mean.begin(), mean.end());
  corpus.scale.assign(scale.begin(), scale.end());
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

std::unique_ptr<Task> make_codec_task(const TaskInputs& inputs) {
  Config& config = inputs.config;
  std::optional<ModelFile> start;
  if (!inputs.checkpoint && !config.resume_pth.empty()) start = open_model_file(config.resume_pth);

  const CorpusOptions options = config.corpus_options();
  Corpus corpus = list_corpus(options);
  if (inputs.checkpoint) inherit_features(*inputs.checkpoint, corpus);
  if (start && !start->description.value("foreign", false)) {
    inherit_features(*start, corpus);
    inputs.log.info(concat("features as in ", config.resume_pth, ": ", corpus.representation->summary()));
  }
  const Json settings{to_json(config, KeyKind::kFeatures), config.stats, config.skeleton};
  const auto features = std::make_shared<const data::FeatureCache>(
      std::move(corpus), options, data::CacheOptions{config.cache_dir, settings}, inputs.log.notes());
  const int64_t width = features->representation->features();
  if (config.nb_joints.value_or(width) != width) {
    fail(config.data_root, ": nb_joints is ", config.nb_joints.value_or(0), ", but the clips have ", width,
         " features a frame");
  }
  config.nb_joints = width;
  inputs.log.info(summary_of(*features));

  if (!config.rig.parts.empty() &&
      std::ranges::max(features->representation->feature_parts()) != std::ssize(config.rig.parts)) {
    fail_usage("parts names joints, and needs skeletons; with resume_pth it must be that model's");
  }
  const std::optional<ModelFile>& earlier = inputs.checkpoint ? inputs.checkpoint : start;
  std::unique_ptr<Task> task =
      make_codec_task(config, features, inputs.group, inputs.device, earlier ? &*earlier : nullptr, inputs.log.notes());
  if (start) in_file(config.resume_pth, [&] { nn::load_state(*task->model(), view_state(start->tensors, "")); });
  return task;
}

}  // namespace kinetok::train
