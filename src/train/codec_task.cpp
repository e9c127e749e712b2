#include "train/codec_task.h"

#include <torch/utils.h>

#include "base/random.h"
#include "train/feature_statistics.h"
#include "train/frame_loss.h"
#include "train/stack_builder.h"
#include "train/tensors.h"

namespace kinetok::train {
namespace {

/// Longer validation clips are cut into pieces, which bounds memory.
constexpr int64_t kLongestValidation = 4096;

data::Sequences as_sequences(const std::vector<std::span<const float>>& runs, int64_t features, int64_t longest) {
  data::Sequences sequences;
  for (const std::span<const float> run : runs) {
    for (const torch::Tensor& piece : view_of(run, {std::ssize(run) / features, features}).split(longest))
      sequences.inputs.push_back(piece);
  }
  return sequences;
}

FeatureShape shape_of(const Representation& representation) {
  return {representation.feature_parts(), representation.fps()};
}

int64_t whole_steps(int64_t frames, int64_t stride) { return (frames + stride - 1) / stride * stride; }

class CodecTask : public Task {
 public:
  CodecTask(const Config& config, std::shared_ptr<const data::FeatureSet> features, const dist::Group& group,
            torch::Device device, const ModelFile* earlier, const Notes& notes)
      : config_(config),
        features_(std::move(features)),
        width_(features_->representation->features()),
        device_(device),
        source_(*features_, config),
        network_(make_architecture(config, shape_of(*features_->representation))),
        metric_(config.loss == "distance" || config.init == "pca" ? measure_metric(*features_, source_, config)
                                                                  : FeatureMetric{}),
        frame_loss_(config, metric_, shape_of(*features_->representation), device),
        sharding_{.rank = group.rank(), .world_size = group.size(), .pin_memory = device.is_cuda()},
        windows_(as_sequences(features_->train, width_, std::numeric_limits<int32_t>::max()),
                 {.batch_size = config.batch_size * config.grad_accum,
                  .chunk_length = whole_steps((config.max_seq_length + config.frame_step() - 1) / config.frame_step(),
                                              network_.stride),
                  .seed = static_cast<uint32_t>(config.seed),
                  .last_batch = data::LastBatch::kFill,
                  .endless = true,
                  .shift = true},
                 sharding_),
        held_out_(as_sequences(features_->val, width_, kLongestValidation), sharding_),
        mean_(view_of(features_->mean, {width_}).to(device)),
        scale_(view_of(features_->scale, {width_}).to(device)),
        physical_(
            features_->representation->distance_mm(Array<float>({1, width_}), Array<float>({1, width_})).has_value()) {
    if (config.mirror && features_->representation->leverage(features_->mean)) {
      notes.info(source_.mirrors() ? "mirror: left and right are paired by their offsets"
                                   : "mirror: off, as the rig or its motion is not symmetric");
    }
    if (earlier == nullptr && network_.fit) {
      const torch::NoGradGuard no_grad;
      network_.module->eval();
      network_.fit(fit_data(*features_, source_, config, metric_));
      network_.module->train();
    }
    const bool kept = earlier != nullptr && earlier->tensors.contains(kCorrectionTensor);
    correction_basis_ = kept ? earlier->tensors.at(kCorrectionTensor) : fit_correction_basis(*features_, source_);
    network_.module->to(device);
  }

  std::shared_ptr<torch::nn::Module> model() const override { return network_.module; }

  StepBatch batch(const data::Position& position) override {
    windows_.seek(position);
    const data::Batch windows = windows_.next().value();  // NOLINT(*-unchecked-optional-access): it is endless
    const data::Position after = windows_.position();
    const int64_t rows = windows.mask.size(0);
    const int64_t steps = windows.mask.size(1) / network_.stride;
    // What is random about a window follows from its place in the global batch, whichever rank holds it. Each step has
    // a lot, and the last one is for level dropout.
    const torch::Tensor lots =
        torch::empty({rows, steps + 1}, torch::dtype(torch::kFloat).pinned_memory(sharding_.pin_memory));
    auto* lot = lots.data_ptr<float>();
    const int64_t values = windows.mask.size(1) * width_;
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t place = after.chunk - (rows - row) * sharding_.world_size + sharding_.rank;
      const uint64_t window = random_bits(
          {static_cast<uint64_t>(config_.seed), static_cast<uint64_t>(after.epoch), static_cast<uint64_t>(place)});
      for (int64_t t = 0; t <= steps; ++t) *lot++ = random_unit({window, static_cast<uint64_t>(t)});
      source_.augment(random_bits({window}), std::span(windows.inputs.data_ptr<float>() + row * values, values));
    }
    return {{windows.inputs, windows.mask, lots}, after};
  }

  std::vector<std::string> metric_names() const override {
    std::vector<std::string> names{"reconstruction", "velocity", "commitment"};
    for (int64_t level = 1; level <= network_.levels; ++level) names.push_back(concat("perplexity_", level));
    return names;
  }

  Loss loss(const std::vector<torch::Tensor>& tensors) override {
    const torch::Tensor frames = (tensors[0] - mean_) / scale_;
    const torch::Tensor& mask = tensors[1];
    const int64_t stride = network_.stride;
    const nn::BatchInfo steps{stride == 1 ? mask : mask.view({mask.size(0), -1, stride}).amax(2),
                              tensors[2].slice(1, 0, -1)};
    const nn::CodecOutput output = network_.forward(
        frames, steps, levels_to_keep(tensors[2].slice(1, -1), network_.levels, config_.level_dropout));
    const torch::Tensor real_frames = mask.sum();
    const int64_t pairs = frames.size(1) - 1;
    const bool moves = config_.loss_vel > 0 && pairs > 0;
    auto [reconstruction, velocity] = frame_loss_(output.frames.to(torch::kFloat).contiguous(), frames, mask, moves);
    reconstruction = reconstruction / real_frames;
    // Counted against frames, so that it adds up over ranks like the rest; without padding it is the mean over pairs.
    if (moves) velocity = velocity / (real_frames * pairs / (pairs + 1));
    return {reconstruction + config_.loss_vel * velocity + config_.commit * output.commitment, real_frames,
            torch::cat({torch::stack({reconstruction, velocity, output.commitment}).detach(), output.perplexity})};
  }

  std::map<std::string, double> validate(dist::Group& group) override {
    std::map<std::string, double> result = validate_levels(group, {});
    if (config_.level_dropout == 0) return result;
    // Such a model serves every rate, so its score is the geometric mean at all of its levels and at a quarter.
    const auto few = validate_levels(group, torch::full({1, 1}, (network_.levels + 3) / 4, device_));
    result[score_name()] = std::sqrt(result[error_name()] * few.at(error_name()));
    return result;
  }

  std::string score_name() const override { return error_name() + (config_.level_dropout > 0 ? "_over_levels" : ""); }

  ModelFile describe() const override {
    ModelFile file{network_.operations, {{kMeanTensor, to_array(mean_)}, {kScaleTensor, to_array(scale_)}}};
    if (correction_basis_.size() > 0) file.tensors[kCorrectionTensor] = correction_basis_;
    file.description.update({{"task", "codec"},
                             {"arch", config_.arch},
                             {"features", width_},
                             {"representation", features_->representation->to_json()}});
    return file;
  }

  std::map<std::string, std::string> fingerprints() const override { return features_->fingerprints; }
  void on_ranks_ready() override { features_->release_temporary(); }

 private:
  std::string error_name() const { return physical_ ? "error_mm" : "reconstruction"; }

  std::map<std::string, double> validate_levels(dist::Group& group, const torch::Tensor& kept) {
    double loss = 0;
    double distance = 0;
    for (int64_t i = 0; i < held_out_.size(); ++i) {
      const data::Batch clip = held_out_[i];
      const torch::Tensor frames = (clip.inputs.to(device_) - mean_) / scale_;
      const int64_t length = frames.size(1);
      const torch::Tensor order = torch::arange(whole_steps(length, network_.stride), device_).clamp_max(length - 1);
      const torch::Tensor decoded =
          network_.forward(frames.index_select(1, order), {}, kept).frames.slice(1, 0, length);
      loss += frame_loss_(decoded, frames, clip.mask.to(device_), false).first.item<double>();
      if (!physical_) continue;
      distance +=
          features_->representation->distance_mm(to_array(clip.inputs[0]), to_array(decoded[0] * scale_ + mean_))
              .value_or(0) *
          static_cast<double>(length);
    }
    const torch::Tensor sums = torch::tensor({loss, distance}, torch::device(device_).dtype(torch::kDouble));
    group.sum(sums);
    const torch::Tensor means = sums.cpu() / held_out_.num_frames();
    std::map<std::string, double> result{{"reconstruction", means[0].item<double>()}};
    if (physical_) result["error_mm"] = means[1].item<double>();
    return result;
  }
  Config config_;
  std::shared_ptr<const data::FeatureSet> features_;
  int64_t width_;
  torch::Device device_;
  WindowSource source_;
  Architecture network_;
  FeatureMetric metric_;
  FrameLoss frame_loss_;
  data::GeneratorOptions sharding_;
  data::ChunkedGenerator windows_;
  data::UnchunkedGenerator held_out_;
  Array<float> correction_basis_;
  torch::Tensor mean_;
  torch::Tensor scale_;
  bool physical_;
};

}  // namespace

std::unique_ptr<Task> make_codec_task(const Config& config, std::shared_ptr<const data::FeatureSet> features,
                                      const dist::Group& group, torch::Device device, const ModelFile* earlier,
                                      const Notes& notes) {
  return std::make_unique<CodecTask>(config, std::move(features), group, device, earlier, notes);
}

}  // namespace kinetok::train
