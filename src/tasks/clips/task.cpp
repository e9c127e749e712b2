#include "tasks/clips/task.h"

#include <ATen/Parallel.h>
#include <torch/utils.h>

#include "nn/search.h"
#include "nn/tensors.h"
#include "tasks/clips/feature_statistics.h"
#include "tasks/clips/frame_loss.h"
#include "tasks/clips/given_body.h"
#include "tasks/clips/joint_loss.h"
#include "tasks/clips/jump_fit.h"
#include "tasks/clips/missing_joints.h"
#include "tasks/clips/path_fit.h"
#include "tasks/clips/report.h"
#include "tasks/clips/seam_loss.h"
#include "tasks/clips/validation.h"
#include "tasks/clips/window_batches.h"

namespace kinetok::clips {
namespace {

/// Beside the joints, the features keep twists, tips and the root's path right.
constexpr double kFeaturesBesideJoints = 0.15;

nn::FeatureShape shape_of(const Representation& representation, const ClipOptions& clips, int64_t path_levels) {
  nn::FeatureShape shape{representation.training->feature_parts(), representation.features->fps()};
  shape.path_levels = path_levels;
  if (const auto* layout = representation.layout_if<PoseLayout>()) {
    for (const JointPart& part : layout->parts) {
      const int64_t own = clips.rig.parts.contains(part.pattern) ? std::llround(clips.rig.parts.at(part.pattern)) : 0;
      shape.part_levels.push_back(own > 0 ? own : clips.part_levels);
    }
  }
  return shape;
}

int64_t whole_steps(int64_t frames, int64_t stride) { return (frames + stride - 1) / stride * stride; }

std::optional<JointLoss> make_joint_loss(const FeatureSet& features, const WindowSource& source,
                                         const LossOptions& options, torch::Device device) {
  if (options.kind != LossKind::kJoints) return {};
  const std::optional<JointView> view = features.representation.training->joints();
  if (!view) return {};
  return JointLoss(*view, features, source, options, device);
}

class CodecTask : public train::Task {
 public:
  CodecTask(const train::TaskInputs& inputs, const Config& config, std::shared_ptr<const FeatureSet> features,
            const ModelFile* earlier, const ModelFile* body)
      : loop_(config.read<train::LoopOptions>()),
        window_(config.read<train::WindowOptions>()),
        quantizer_(config.read<nn::QuantizerOptions>()),
        loss_(config.read<LossOptions>()),
        clips_(corpus_options(config)),
        arch_(config.read<train::ArchOptions>().arch),
        commit_(config.read<nn::CodeOptions>().commit),
        features_(std::move(features)),
        path_columns_(choose_path_columns(config, *features_, earlier)),
        shape_(shape_of(features_->representation, config.read<ClipOptions>(), std::ssize(path_columns_))),
        width_(features_->representation.features->width()),
        device_(inputs.device),
        source_(*features_, config.read<AugmentOptions>(), choose_jumps(config, *features_, earlier)),
        network_(find_named(nn::architecture_types(), arch_).make(config, shape_)),
        stride_(network_.graph.stride()),
        levels_(std::ssize(network_.graph.levels)),
        window_frames_(whole_steps(
            std::max((window_.max_seq_length + clips_.frame_step - 1) / clips_.frame_step, network_.least_window),
            stride_)),
        kmeans_vectors_(network_.quantizer.fit
                            ? 0
                            : levels_ * network_.quantizer.codes * config.read<nn::AveragingOptions>().kmeans_samples),
        joint_loss_(make_joint_loss(*features_, source_, loss_, device_)),
        frame_loss_(loss_.kind, loss_.kind == LossKind::kSmoothL1 ? nn::FeatureMetric{} : metric(), shape_,
                    joint_loss_ ? kFeaturesBesideJoints : 1, device_),
        batches_(*features_, source_, {loop_.samples(), window_frames_, stride_}, static_cast<uint32_t>(loop_.seed),
                 inputs.group, device_),
        validation_(config, *features_, network_, path_columns_, source_.jumps(), device_),
        foot_lock_(config.read<ResultOptions>().foot_lock),
        logger_(inputs.logger) {
    if (!source_.mirror_note().empty()) inputs.logger.info(source_.mirror_note());
    const int64_t columns = levels_ + std::ssize(path_columns_);
    const double step_rate = shape_.fps / static_cast<double>(stride_);
    inputs.logger.info(concat("stride ", stride_, ": ", number_text(step_rate), step_rate == 1 ? " step" : " steps",
                              " a second, and ", number_text(step_rate * static_cast<double>(columns)), " tokens with ",
                              count_text(columns, "level"),
                              path_columns_.empty() ? "" : concat(", ", path_columns_.size(), " for the path"),
                              "; windows of ", count_text(window_frames_, "frame")));
    if (earlier == nullptr && network_.fit) {
      const torch::NoGradGuard no_grad;
      network_.module->eval();
      network_.fit(fit_data(*features_, source_, config, [this] { return metric(); }));
      network_.module->train();
    }
    const bool kept = earlier != nullptr && earlier->tensors.contains(kCorrectionTensor);
    correction_basis_ = kept ? earlier->tensors.at(kCorrectionTensor) : fit_correction_basis(*features_, source_);
    network_.graph.path = make_path(path_columns_, stride_, network_.quantizer.codes, *features_, source_, earlier);
    network_.graph.jumps = source_.jumps();
    if (body != nullptr) adopt_body(*body, *features_, network_);
    network_.module->to(device_);
  }

  std::shared_ptr<torch::nn::Module> model() const override { return network_.module; }

  train::StepBatch batch(const data::Position& position) override { return batches_.at(position); }

  std::vector<std::string> metric_names() const override {
    std::vector<std::string> names{"reconstruction", "velocity"};
    if (joint_loss_) names.insert(names.end(), {"foot_skating", "speed"});
    names.emplace_back("commitment");
    for (int64_t column = 0; column < levels_ + std::ssize(path_columns_); ++column) {
      if (!network_.graph.is_path_column(column)) names.push_back(concat("perplexity_", column + 1));
    }
    return names;
  }

  train::Loss loss(const std::vector<torch::Tensor>& tensors) override {
    const torch::Tensor& frames = tensors[0];
    const torch::Tensor& mask = tensors[1];
    const int64_t stride = stride_;
    const nn::BatchInfo steps{stride == 1 ? mask : mask.view({mask.size(0), -1, stride}).amax(2),
                              tensors[2].slice(1, 0, -1)};
    const nn::CodecOutput output =
        network_.forward(frames, steps, nn::levels_to_keep(tensors[2].slice(1, -1), levels_, quantizer_.level_dropout));
    // In bfloat16, the joints of a still body would shake by millimetres, and its feet would seem to slide.
    const nn::Float32Guard float32;
    const torch::Tensor real_frames = mask.sum();
    const torch::Tensor decoded = missing_joints_.without_errors(output.frames.to(torch::kFloat).contiguous(), frames);
    // Sums over pairs of frames are counted against frames too, so that they add up over ranks like the rest.
    const double per_pair =
        static_cast<double>(frames.size(1)) / static_cast<double>(std::max<int64_t>(frames.size(1) - 1, 1));
    const auto pair_weight = [&](double weight) { return static_cast<float>(weight * per_pair); };
    LossTerms terms = frame_loss_(decoded, frames, mask, pair_weight(window_.loss_vel));
    if (joint_loss_) {
      const torch::Tensor mapped = joint_loss_->mapped(decoded);
      const LossTerms joints = joint_loss_->of_mapped(
          mapped, frames, mask,
          {1, pair_weight(window_.loss_vel), pair_weight(loss_.foot_weight), pair_weight(loss_.speed_weight)});
      terms = {torch::constant_pad_nd(terms.sums, {0, 2}) + joints.sums, terms.total + joints.total};
      if (loss_.seam_weight > 0) terms.total = terms.total.add(seam_loss(mapped, mask, stride), loss_.seam_weight);
    }
    const torch::Tensor means = terms.sums / real_frames;
    return {(terms.total / real_frames).add(output.commitment, commit_), real_frames,
            torch::cat({means.slice(0, 0, 1), means.slice(0, 1) * per_pair, output.commitment.detach().view(1),
                        output.perplexity})};
  }

  bool draws_random_numbers() const override { return false; }

  std::map<std::string, double> validate(dist::Group& group) override {
    return validation_.run(group,
                           [&](const torch::Tensor& decoded, const torch::Tensor& frames, const torch::Tensor& mask) {
                             const torch::Tensor sum = frame_loss_(decoded, frames, mask, /*velocity_weight=*/0).total;
                             return joint_loss_ ? sum + (*joint_loss_)(decoded, frames, mask, {1, 0, 0, 0}).total : sum;
                           });
  }

  std::string score_name() const override { return validation_.score_name(); }

  ModelFile describe() const override {
    ModelFile file = describe_graph(network_.graph);
    file.tensors[kMeanTensor] = {{width_}, features_->mean};
    file.tensors[kScaleTensor] = {{width_}, features_->scale};
    if (correction_basis_.size() > 0) file.tensors[kCorrectionTensor] = correction_basis_;
    file.description.update({{"task", "codec"},
                             {"arch", arch_},
                             {"features", width_},
                             {"representation", features_->representation.features->to_json()}});
    file.version = std::max(file.version, features_->representation.least_format_version());
    return file;
  }

  Json decoding_defaults(const Json& validation) const override {
    const bool helps =
        validation.contains(kFootLockRatio) && validation[kFootLockRatio].is_number() && validation[kFootLockRatio] < 1;
    const bool locks_feet = foot_lock_.value_or(helps) && features_->representation.has_skeleton();
    return locks_feet ? Json{{"foot_lock", true}} : Json::object();
  }

  std::map<std::string, std::string> fingerprints() const override { return features_->fingerprints; }
  Json settled_keys() const override { return {{"nb_joints", width_}}; }
  train::CodebookSizes codebook_sizes() const override {
    return {network_.quantizer.codes, window_frames_ / stride_, kmeans_vectors_};
  }
  Json report_page(const fs::path& folder) const override {
    return held_out_page(folder, clips_, fingerprints(), at::get_num_threads(), logger_);
  }

 private:
  const nn::FeatureMetric& metric() {
    if (!metric_) metric_ = measure_metric(*features_, source_, loss_);
    return *metric_;
  }

  train::LoopOptions loop_;
  train::WindowOptions window_;
  nn::QuantizerOptions quantizer_;
  LossOptions loss_;
  CorpusOptions clips_;
  std::string arch_;
  double commit_;
  std::shared_ptr<const FeatureSet> features_;
  std::vector<int64_t> path_columns_;
  nn::FeatureShape shape_;
  int64_t width_;
  torch::Device device_;
  WindowSource source_;
  nn::Architecture network_;
  int64_t stride_;
  int64_t levels_;
  int64_t window_frames_;
  int64_t kmeans_vectors_;
  std::optional<nn::FeatureMetric> metric_;  // measured when first needed
  std::optional<JointLoss> joint_loss_;
  FrameLoss frame_loss_;
  WindowBatches batches_;
  Validation validation_;
  Array<float> correction_basis_;
  std::optional<bool> foot_lock_;
  Logger logger_;
  MissingJoints missing_joints_{*features_, device_};
};

}  // namespace

std::unique_ptr<train::Task> make_task(const train::TaskInputs& inputs, std::shared_ptr<const FeatureSet> features,
                                       const ModelFile* earlier, const ModelFile* body) {
  return std::make_unique<CodecTask>(inputs, inputs.config, std::move(features), earlier, body);
}

}  // namespace kinetok::clips
