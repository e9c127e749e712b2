#include "train/codec_task.h"

#include <torch/utils.h>

#include "base/random.h"
#include "train/architecture.h"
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

/// The smooth L1 distance, averaged over features and over the frames that `mask` keeps.
torch::Tensor masked_loss(const torch::Tensor& decoded, const torch::Tensor& frames, const torch::Tensor& mask) {
  return (torch::smooth_l1_loss(decoded, frames, at::Reduction::None).sum(-1) * mask).sum() / frames.size(-1);
}

class CodecTask : public Task {
 public:
  CodecTask(const Config& config, std::shared_ptr<const data::FeatureSet> features, const dist::Group& group,
            torch::Device device)
      : config_(config),
        features_(std::move(features)),
        width_(features_->representation->features()),
        device_(device),
        sharding_{.rank = group.rank(), .world_size = group.size(), .pin_memory = device.is_cuda()},
        windows_(as_sequences(features_->train, width_, std::numeric_limits<int32_t>::max()),
                 {.batch_size = config.batch_size * config.grad_accum,
                  .chunk_length = (config.max_seq_length + config.frame_step() - 1) / config.frame_step(),
                  .seed = static_cast<uint32_t>(config.seed),
                  .last_batch = data::LastBatch::kFill,
                  .endless = true,
                  .shift = true},
                 sharding_),
        held_out_(as_sequences(features_->val, width_, kLongestValidation), sharding_),
        network_(make_architecture(config, width_)),
        mean_(view_of(features_->mean, {width_}).to(device)),
        scale_(view_of(features_->scale, {width_}).to(device)),
        physical_(
            features_->representation->distance_mm(Array<float>({1, width_}), Array<float>({1, width_})).has_value()) {
    network_.module->to(device);
  }

  std::shared_ptr<torch::nn::Module> model() const override { return network_.module; }

  StepBatch batch(const data::Position& position) override {
    windows_.seek(position);
    const data::Batch windows = windows_.next().value();  // NOLINT(*-unchecked-optional-access): it is endless
    const data::Position after = windows_.position();
    // A frame's lot follows from its place in the global batch, whichever rank holds it.
    const torch::Tensor lots =
        torch::empty(windows.mask.sizes(), torch::dtype(torch::kFloat).pinned_memory(sharding_.pin_memory));
    auto* lot = lots.data_ptr<float>();
    for (int64_t row = 0; row < lots.size(0); ++row) {
      const int64_t place = after.chunk - (lots.size(0) - row) * sharding_.world_size + sharding_.rank;
      const uint64_t window = random_bits(
          {static_cast<uint64_t>(config_.seed), static_cast<uint64_t>(after.epoch), static_cast<uint64_t>(place)});
      for (int64_t t = 0; t < lots.size(1); ++t) *lot++ = random_unit({window, static_cast<uint64_t>(t)});
    }
    return {{windows.inputs, windows.mask, lots}, after};
  }

  std::vector<std::string> metric_names() const override {
    std::vector<std::string> names{"reconstruction", "velocity", "commitment"};
    for (int64_t level = 1; level <= config_.depth; ++level) names.push_back(concat("perplexity_", level));
    return names;
  }

  Loss loss(const std::vector<torch::Tensor>& tensors) override {
    const torch::Tensor frames = (tensors[0] - mean_) / scale_;
    const torch::Tensor& mask = tensors[1];
    const nn::CodecOutput output = network_.forward(frames, {mask, tensors[2]});
    const torch::Tensor decoded = output.frames.to(torch::kFloat).contiguous();
    const torch::Tensor real_frames = mask.sum();
    const torch::Tensor reconstruction = masked_loss(decoded, frames, mask) / real_frames;
    torch::Tensor velocity = torch::zeros_like(real_frames);
    if (const int64_t pairs = frames.size(1) - 1; config_.loss_vel > 0 && pairs > 0) {
      // Counted against frames, so that it adds up over ranks like the rest; without padding it is the mean over pairs.
      velocity =
          masked_loss(decoded.diff(1, 1), frames.diff(1, 1), mask.narrow(1, 0, pairs) * mask.narrow(1, 1, pairs)) /
          (real_frames * pairs / (pairs + 1));
    }
    return {reconstruction + config_.loss_vel * velocity + config_.commit * output.commitment, real_frames,
            torch::cat({torch::stack({reconstruction, velocity, output.commitment}).detach(), output.perplexity})};
  }

  std::map<std::string, double> validate(dist::Group& group) override {
    double loss = 0;
    double distance = 0;
    for (int64_t i = 0; i < held_out_.size(); ++i) {
      const data::Batch clip = held_out_[i];
      const torch::Tensor frames = (clip.inputs.to(device_) - mean_) / scale_;
      const torch::Tensor decoded = network_.forward(frames, {}).frames;
      loss += masked_loss(decoded, frames, clip.mask.to(device_)).item<double>();
      if (!physical_) continue;
      distance +=
          features_->representation->distance_mm(to_array(clip.inputs[0]), to_array(decoded[0] * scale_ + mean_))
              .value_or(0) *
          static_cast<double>(frames.size(1));
    }
    const torch::Tensor sums = torch::tensor({loss, distance}, torch::device(device_).dtype(torch::kDouble));
    group.sum(sums);
    const torch::Tensor means = sums.cpu() / held_out_.num_frames();
    std::map<std::string, double> result{{"reconstruction", means[0].item<double>()}};
    if (physical_) result["error_mm"] = means[1].item<double>();
    return result;
  }

  std::string score_name() const override { return physical_ ? "error_mm" : "reconstruction"; }

  ModelFile describe() const override {
    ModelFile file{network_.operations, {{kMeanTensor, to_array(mean_)}, {kScaleTensor, to_array(scale_)}}};
    file.description.update({{"task", "codec"},
                             {"arch", config_.arch},
                             {"features", width_},
                             {"representation", features_->representation->to_json()}});
    return file;
  }

  std::map<std::string, std::string> fingerprints() const override { return features_->fingerprints; }
  void on_ranks_ready() override { features_->release_temporary(); }

 private:
  Config config_;
  std::shared_ptr<const data::FeatureSet> features_;
  int64_t width_;
  torch::Device device_;
  data::GeneratorOptions sharding_;
  data::ChunkedGenerator windows_;
  data::UnchunkedGenerator held_out_;
  Architecture network_;
  torch::Tensor mean_;
  torch::Tensor scale_;
  bool physical_;
};

}  // namespace

std::unique_ptr<Task> make_codec_task(const Config& config, std::shared_ptr<const data::FeatureSet> features,
                                      const dist::Group& group, torch::Device device) {
  return std::make_unique<CodecTask>(config, std::move(features), group, device);
}

}  // namespace kinetok::train
