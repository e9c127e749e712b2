#include "tasks/codec/validation.h"

#include "clips/metrics/smoothness.h"
#include "nn/tensors.h"
#include "report/evaluate.h"

namespace kinetok::codec {
namespace {

/// On a minute of smooth motion, the worst frame of a step stands out by so much.
constexpr double kSeamByChance = 1.15;
constexpr double kLeastLiveliness = 0.01;

/// For one number of levels.
struct Tally {
  std::array<double, 2> errors{};  // the loss and the distance, summed over frames
  Smoothness smoothness;
};

void sum_over_ranks(std::span<double> values, dist::Group& group, torch::Device device) {
  const torch::Tensor own = torch::from_blob(values.data(), {std::ssize(values)}, torch::kDouble);
  const torch::Tensor sums = own.to(device);
  group.sum(sums);
  own.copy_(sums);
}

}  // namespace

Validation::Validation(const Config& config, const data::FeatureSet& features, const nn::Architecture& network,
                       data::UnchunkedGenerator clips, torch::Device device)
    : features_(features),
      network_(network),
      clips_(std::move(clips)),
      device_(device),
      best_by_(config.read<ResultOptions>().best_by),
      level_counts_{std::ssize(network.graph.levels)} {
  const Array<float> frame({1, features.representation.features->width()});
  physical_ = features.representation.metric->distance_mm(frame, frame).has_value();
  if (config.read<nn::QuantizerOptions>().level_dropout > 0) {
    const std::set<int64_t> counts = curve_levels(level_counts_.back());
    level_counts_.assign(counts.begin(), counts.end());
  }
}

std::string Validation::score_name() const {
  if (best_by_ == BestBy::kMotion) return "motion_score";
  return error_name() + (level_counts_.size() > 1 ? "_over_levels" : "");
}

/// A model that serves every rate is judged by a geometric mean over them.
double Validation::score(const std::vector<std::map<std::string, double>>& figures) const {
  if (best_by_ == BestBy::kError) {
    const auto quarter = std::ranges::find(level_counts_, (level_counts_.back() + 3) / 4) - level_counts_.begin();
    const double error = figures.back().at(error_name());
    return figures.size() == 1 ? error : std::sqrt(error * figures[quarter].at(error_name()));
  }
  double logs = 0;
  for (const std::map<std::string, double>& own : figures) {
    const auto ratio = [&](const char* name) { return own.contains(name) ? own.at(name) : 1; };
    logs += std::log(own.at(error_name()) * std::max(ratio("seam") / kSeamByChance, 1.0) *
                     std::max(ratio("jitter"), 1.0) / std::clamp(ratio("liveliness"), kLeastLiveliness, 1.0));
  }
  return std::exp(logs / static_cast<double>(figures.size()));
}

std::map<std::string, double> Validation::run(dist::Group& group, const Loss& loss) const {
  const Features& kind = *features_.representation.features;
  const int64_t stride = network_.graph.stride();
  const torch::Tensor mean = nn::view_of(features_.mean, {kind.width()}).to(device_);
  const torch::Tensor scale = nn::view_of(features_.scale, {kind.width()}).to(device_);
  std::vector<Tally> tallies(level_counts_.size(), {.smoothness = Smoothness(stride)});
  for (int64_t i = 0; i < clips_.size(); ++i) {
    const torch::Tensor clip = clips_[i].inputs;
    const Array<float> original = nn::to_array(clip[0]);
    const Smoothness::Movement movement = Smoothness::movement(kind, original.values(), features_.scale);
    const torch::Tensor frames = (clip.to(device_) - mean) / scale;
    const int64_t length = frames.size(1);
    const torch::Tensor order = torch::arange((length + stride - 1) / stride * stride, device_).clamp_max(length - 1);
    const nn::Quantized quantized = network_.quantizer.quantize(network_.encode(frames.index_select(1, order)), {}, {});
    for (size_t k = 0; k < tallies.size(); ++k) {
      const torch::Tensor latents = k + 1 == tallies.size()
                                        ? quantized.values
                                        : network_.quantizer.look_up(quantized.ids.slice(-1, 0, level_counts_[k]));
      const torch::Tensor decoded = network_.decode(latents).slice(1, 0, length);
      const Array<float> own = nn::to_array(decoded[0] * scale + mean);
      tallies[k].errors[0] += loss(decoded, frames);
      tallies[k].errors[1] +=
          features_.representation.metric->distance_mm(original, own).value_or(0) * static_cast<double>(length);
      tallies[k].smoothness.add(movement, Smoothness::movement(kind, own.values(), features_.scale));
    }
  }

  std::vector<std::map<std::string, double>> figures;
  std::map<std::string, double> result;
  const auto frames = static_cast<double>(clips_.num_frames());
  for (size_t k = 0; k < tallies.size(); ++k) {
    sum_over_ranks(tallies[k].errors, group, device_);
    sum_over_ranks(tallies[k].smoothness.sums(), group, device_);
    std::map<std::string, double>& own = figures.emplace_back(tallies[k].smoothness.figures());
    own["tokens_per_second"] = kind.fps() * static_cast<double>(level_counts_[k]) / static_cast<double>(stride);
    own["reconstruction"] = tallies[k].errors[0] / frames;
    if (physical_) own["error_mm"] = tallies[k].errors[1] / frames;
    for (const auto& [name, value] : own)
      result[k + 1 == tallies.size() ? name : concat(name, "/", level_counts_[k], "_levels")] = value;
  }
  result[score_name()] = score(figures);
  return result;
}

}  // namespace kinetok::codec
