#include <ATen/Parallel.h>

#include "base/hash.h"
#include "codec/kept_models.h"
#include "codec/open.h"
#include "dist/connect.h"
#include "feature_cache/feature_cache.h"
#include "motion/humanml/humanml_features.h"
#include "tasks/clips/given_body.h"
#include "tasks/clips/ignored_keys.h"
#include "tasks/clips/options.h"
#include "tasks/clips/starting_model.h"
#include "tasks/clips/task.h"

namespace kinetok::clips {
namespace {

/// Makes the root and the foot contacts count for more, as MoMask and T2M-GPT do.
void apply_feat_bias(const Config& config, Corpus& corpus) {
  const auto layout = humanml_layout({std::ssize(corpus.scale)});
  if (!layout || layout->is_motion_streamer()) {
    config.mark_ignored({"feat_bias"}, "it is for the Mean.npy and Std.npy of HumanML3D or KIT");
    return;
  }
  const std::array groups = humanml::feature_groups(layout->humanml_joints());
  const auto bias = static_cast<float>(config.read<ClipOptions>().feat_bias);
  for (int64_t c = 0; c < groups.back(); ++c) {
    if (c < groups[3] || c >= groups[6]) corpus.scale[c] /= bias;
  }
}

std::string summary_of(const FeatureSet& features) {
  const auto frames = [&](const std::vector<std::span<const float>>& runs) {
    int64_t values = 0;
    for (const std::span<const float> run : runs) values += std::ssize(run);
    return values / features.representation.features->width();
  };
  return concat(count_text(std::ssize(features.fingerprints), "clip"), ": ",
                count_text(frames(features.train), "frame"), " to train on, ", frames(features.val), " to validate on");
}

/// `start` is the model of `resume_pth`, if the run starts from one.
FeatureSet read_features(const train::TaskInputs& inputs, const std::optional<ModelFile>& start) {
  const Config& config = inputs.config;
  const auto clips = config.read<ClipOptions>();
  CorpusOptions options = corpus_options(config);
  options.threads = at::get_num_threads();
  if (inputs.checkpoint) {
    reading_json("the checkpoint",
                 [&] { inputs.checkpoint->description.at("training").at("data").get_to(options.resumed); });
  }
  const Json settings{config.values({KeyKind::kFeatures}),
                      clips.stats,
                      clips.skeleton,
                      clips.joint_map,
                      clips.urdf.empty() ? 0 : hash_bytes(MappedFile(clips.urdf).bytes()),
                      options.rig.step_rate.value_or(0),
                      options.takes_parts,
                      options.actions ? options.actions->stride.value_or(0) : -1};
  const FeatureCache cache(options, {clips.cache_dir, settings, clips.source_weights, inputs.progress});
  const std::string survey = dist::broadcast_bytes(inputs.group, inputs.device, cache.kept_survey());

  Corpus corpus = list_corpus(options, inputs.logger);
  inputs.logger.info(concat("reading ", count_text(corpus.size(), "clip")));
  apply_feat_bias(config, corpus);
  if (inputs.checkpoint) inherit_features(*inputs.checkpoint, corpus);
  if (start && start->description.value("arch", "") == "momask" && start->tensors.contains(kMeanTensor))
    inherit_statistics(*start, corpus);
  if (start && !start->description.value("foreign", false)) {
    inherit_features(*start, corpus);
    config.mark_ignored(
        {"up_axis", "root_joint", "position_channels", "fps", "skip_frames", "joint_weights", "unit_mm", "skeleton"},
        "the features are those of resume_pth");
    inputs.logger.info(concat("features as in ", config.read<train::LoopOptions>().resume_pth, ": ",
                              corpus.representation.features->summary()));
  }
  return cache.read(std::move(corpus), survey, inputs.logger);
}

std::optional<ModelFile> model_to_start_from(const train::TaskInputs& inputs) {
  const std::string resume_pth = inputs.config.read<train::LoopOptions>().resume_pth;
  if (inputs.checkpoint || resume_pth.empty()) return std::nullopt;
  return open_model_file(resume_pth);
}

}  // namespace

std::string prepare_features(const train::TaskInputs& inputs) {
  return summary_of(read_features(inputs, model_to_start_from(inputs)));
}

std::unique_ptr<train::Task> make_task_from_files(const train::TaskInputs& inputs) {
  const Config& config = inputs.config;
  const auto clips = config.read<ClipOptions>();
  const std::string resume_pth = config.read<train::LoopOptions>().resume_pth;
  const std::optional<ModelFile> start = model_to_start_from(inputs);
  if (inputs.checkpoint && inputs.group.rank() == 0)
    keep_model_before_resuming(config.read<train::LoopOptions>().out_dir);

  const std::optional<ModelFile> body = open_given_body(config);
  const auto features = std::make_shared<FeatureSet>(read_features(inputs, start));
  if (body) adopt_body_statistics(*body, *features);
  const int64_t width = features->representation.features->width();
  if (clips.nb_joints.value_or(width) != width) {
    fail(config.read<train::DataOptions>().data_root, ": nb_joints is ", clips.nb_joints.value_or(0),
         ", but the clips have ", width, " features a frame");
  }
  inputs.logger.info(summary_of(*features));

  const auto* layout = features->representation.layout_if<PoseLayout>();
  for (const auto& [pattern, levels] : clips.rig.parts) {
    if (layout == nullptr || std::ranges::count(layout->parts, pattern, &JointPart::pattern) == 0)
      fail_usage("parts names joints, and needs skeletons; with resume_pth it must be that model's");
  }
  mark_keys_that_clips_ignore(config, features->representation);
  const std::optional<ModelFile>& earlier = inputs.checkpoint ? inputs.checkpoint : start;
  if (start) config.mark_ignored({"fit_windows"}, "the run starts from the weights of resume_pth");
  if (!earlier)
    inputs.logger.info(concat("fitting the first weights and codes to ", count_text(width, "feature"), " a frame"));
  std::unique_ptr<train::Task> task =
      make_task(inputs, features, earlier ? &*earlier : nullptr, body ? &*body : nullptr);
  if (start) in_file(resume_pth, [&] { nn::load_state(*task->model(), state_to_start_from(*start, inputs, *task)); });
  return task;
}

}  // namespace kinetok::clips
