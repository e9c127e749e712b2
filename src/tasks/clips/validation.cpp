#include "tasks/clips/validation.h"

#include <ATen/Parallel.h>

#include "base/random.h"
#include "base/thread_pool.h"
#include "metrics/smoothness.h"
#include "nn/tensors.h"
#include "report/evaluate.h"
#include "tasks/clips/jump_fit.h"
#include "train/options.h"
#include "train/stop_signal.h"

namespace kinetok::clips {
namespace {

/// On a minute of smooth motion, the worst frame of a step stands out by so much.
constexpr double kSeamByChance = 1.15;
constexpr double kLeastLiveliness = 0.01;
/// Of the frames in a batch; the network's layers hold some times more.
constexpr int64_t kBatchBytes = 16 << 20;

/// All held-out frames if there are at most `most_frames`, and otherwise pieces from among them. The run's seed has no
/// say in which, so that runs on the same data can be compared.
std::vector<torch::Tensor> sample_of_clips(const FeatureSet& features, int64_t most_frames,
                                           const std::optional<JumpCodes>& jumps) {
  constexpr int64_t kLongestPiece = 4096;  // bounds the memory
  constexpr int64_t kLongestSampledPiece = 240;
  const int64_t width = std::ssize(features.mean);
  int64_t total = 0;
  for (const std::span<const float> run : features.val) total += std::ssize(run) / width;
  const int64_t longest = (total <= most_frames ? kLongestPiece : kLongestSampledPiece) * width;
  std::vector<std::span<const float>> pieces;
  for (std::span<const float> rest : features.val) {
    for (; !rest.empty(); rest = rest.subspan(pieces.back().size()))
      pieces.push_back(rest.first(std::min(std::ssize(rest), longest)));
  }
  std::vector<int64_t> chosen = permutation(0, std::ssize(pieces));
  size_t count = 0;
  for (int64_t frames = 0; count < chosen.size() && frames < most_frames; ++count)
    frames += std::ssize(pieces[chosen[count]]) / width;
  chosen.resize(count);
  std::ranges::sort(chosen);
  std::vector<torch::Tensor> clips;
  clips.reserve(count);
  for (const int64_t piece : chosen) {
    torch::Tensor& clip = clips.emplace_back(nn::view_of(pieces[piece], {std::ssize(pieces[piece]) / width, width}));
    if (!jumps) continue;
    clip = torch::cat(
        {clip, clip.slice(0, -1).expand({(jumps->stride - clip.size(0) % jumps->stride) % jumps->stride, width})});
    remove_jumps(*jumps, features.scale, {clip.data_ptr<float>(), static_cast<size_t>(clip.numel())});
  }
  return clips;
}

void sum_over_ranks(std::span<double> values, dist::Group& group, torch::Device device) {
  const torch::Tensor own = torch::from_blob(values.data(), {std::ssize(values)}, torch::kDouble);
  const torch::Tensor sums = own.to(device);
  group.sum(sums);
  own.copy_(sums);
}

}  // namespace

/// For one number of levels.
struct Validation::Tally {
  std::array<double, 2> errors{};  // the loss and the distance, summed over frames
  Smoothness smoothness;
};

Validation::Validation(const Config& config, const FeatureSet& features, const nn::Architecture& network,
                       const std::vector<int64_t>& path_columns, const std::optional<JumpCodes>& jumps,
                       torch::Device device)
    : features_(features),
      network_(network),
      clips_(sample_of_clips(features, config.read<ResultOptions>().val_frames, jumps)),
      device_(device),
      best_by_(config.read<ResultOptions>().best_by),
      level_counts_{std::ssize(network.graph.levels)},
      tries_foot_lock_(!config.read<ResultOptions>().foot_lock.has_value() &&
                       config.read<train::ArchOptions>().arch != "temporal_vertex") {
  const Array<float> frame({1, features.representation.features->width()});
  physical_ = features.representation.metric->distance_mm(frame, frame).has_value();
  if (config.read<nn::QuantizerOptions>().level_dropout > 0) {
    const std::set<int64_t> counts = curve_levels(level_counts_.back());
    level_counts_.assign(counts.begin(), counts.end());
  }
  column_counts_ = level_counts_;
  for (int64_t& count : column_counts_) {
    for (const int64_t column : path_columns) count += column <= count ? 1 : 0;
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

/// A network that looks ahead sees where a clip ends, so a longer clip beside it would change its result.
std::vector<std::vector<torch::Tensor>> Validation::batches(const dist::Group& group) const {
  const int64_t stride = network_.graph.stride();
  std::map<int64_t, std::vector<torch::Tensor>> by_steps;
  for (size_t i = group.rank(); i < clips_.size(); i += group.size())
    by_steps[(clips_[i].size(0) + stride - 1) / stride].push_back(clips_[i]);
  std::vector<std::vector<torch::Tensor>> batches;
  for (const auto& [steps, clips] : by_steps) {
    const size_t most = std::max<size_t>(1, kBatchBytes / (steps * stride * clips.front().size(1) * sizeof(float)));
    for (size_t i = 0; i < clips.size(); ++i)
      (i % most == 0 ? batches.emplace_back() : batches.back()).push_back(clips[i]);
  }
  return batches;
}

void Validation::measure(const std::vector<torch::Tensor>& batch, const Loss& loss, std::vector<Tally>& tallies) const {
  const Features& kind = *features_.representation.features;
  const int64_t stride = network_.graph.stride();
  const int64_t count = std::ssize(batch);
  const int64_t padded = (batch.front().size(0) + stride - 1) / stride * stride;
  const auto memory = torch::dtype(torch::kFloat).pinned_memory(device_.is_cuda());
  const torch::Tensor clips = torch::empty({count, padded, kind.width()}, memory);
  torch::Tensor mask = torch::zeros({count, padded}, memory);
  for (int64_t row = 0; row < count; ++row) {
    const int64_t length = batch[row].size(0);
    clips[row].slice(0, 0, length).copy_(batch[row]);
    clips[row].slice(0, length).copy_(batch[row][-1]);
    mask[row].slice(0, 0, length).fill_(1);
  }
  const auto on_device = [&](const torch::Tensor& host) { return host.to(device_, /*non_blocking=*/true); };
  const torch::Tensor mean = on_device(nn::view_of(features_.mean, {kind.width()}));
  const torch::Tensor scale = on_device(nn::view_of(features_.scale, {kind.width()}));
  const torch::Tensor frames = (on_device(clips) - mean) / scale;
  mask = on_device(mask);
  const nn::Quantized quantized = network_.quantizer.quantize(network_.encode(frames), {}, {});
  std::vector<torch::Tensor> decoded;
  std::vector<torch::Tensor> losses;
  for (size_t k = 0; k < tallies.size(); ++k) {
    const torch::Tensor own = network_.decode(
        k + 1 == tallies.size() ? quantized.values
                                : network_.quantizer.look_up(quantized.ids.slice(-1, 0, level_counts_[k])));
    losses.push_back(loss(own, frames, mask));
    decoded.push_back(own * scale + mean);
  }
  const Array<float> loss_sums = nn::to_array(torch::stack(losses));
  const torch::Tensor all_decoded = torch::stack(decoded, 1).contiguous().cpu();

  std::vector<std::vector<Tally>> by_clip(count,
                                          std::vector<Tally>(tallies.size(), {.smoothness = Smoothness(stride)}));
  ThreadPool(at::get_num_threads()).run(count, 1, [&](int64_t row, int64_t /*end*/) {
    const int64_t length = batch[row].size(0);
    const auto frames_at = [&](const float* first) {
      return Array<float>({length, kind.width()}, {first, first + length * kind.width()});
    };
    const Array<float> original = frames_at(batch[row].const_data_ptr<float>());
    const Smoothness::Movement movement =
        Smoothness::movement(*features_.representation.training, original.values(), kind.width(), features_.scale);
    for (int64_t k = 0; k < std::ssize(tallies); ++k) {
      const Array<float> own =
          frames_at(all_decoded.const_data_ptr<float>() + row * all_decoded.stride(0) + k * all_decoded.stride(1));
      Tally& tally = by_clip[row][k];
      tally.errors[1] =
          features_.representation.metric->distance_mm(original, own).value_or(0) * static_cast<double>(length);
      tally.smoothness.add(movement, Smoothness::movement(*features_.representation.training, own.values(),
                                                          kind.width(), features_.scale));
    }
  });
  for (size_t k = 0; k < tallies.size(); ++k) {
    tallies[k].errors[0] += loss_sums.data()[k];
    for (const std::vector<Tally>& clip : by_clip) {
      tallies[k].errors[1] += clip[k].errors[1];
      tallies[k].smoothness += clip[k].smoothness;
    }
  }
}

double Validation::foot_lock_ratio(const PoseLayout& layout, dist::Group& group) const {
  constexpr int64_t kMostClips = 32;
  constexpr int64_t kMostFrames = 8192;
  const int64_t count = std::min<int64_t>(std::ssize(clips_), kMostClips);
  const int64_t stride = network_.graph.stride();
  const torch::Tensor mean = nn::view_of(features_.mean, {layout.features()});
  const torch::Tensor scale = nn::view_of(features_.scale, {layout.features()});
  FootLockTrial trial;
  for (int64_t i = group.rank(); i < count && !train::stop_was_signalled(); i += group.size()) {
    const torch::Tensor original = clips_[i * clips_.size() / count].slice(0, 0, kMostFrames / count);
    const int64_t length = original.size(0);
    const torch::Tensor padding = original.slice(0, -1).expand({(stride - length % stride) % stride, -1});
    const torch::Tensor frames = ((torch::cat({original, padding}) - mean) / scale).unsqueeze(0).to(device_);
    const torch::Tensor decoded = network_.decode(network_.quantizer.quantize(network_.encode(frames), {}, {}).values);
    trial.add(layout, features_.mean, nn::to_array(original),
              nn::to_array(decoded.cpu()[0].slice(0, 0, length) * scale + mean));
  }
  sum_over_ranks(trial.sums(), group, device_);
  return trial.ratio();
}

std::map<std::string, double> Validation::run(dist::Group& group, const Loss& loss) const {
  const Features& kind = *features_.representation.features;
  const int64_t stride = network_.graph.stride();
  std::vector<Tally> tallies(level_counts_.size(), {.smoothness = Smoothness(stride)});
  for (const std::vector<torch::Tensor>& batch : batches(group)) {
    if (!train::stop_was_signalled()) measure(batch, loss, tallies);
  }

  std::vector<std::map<std::string, double>> figures;
  std::map<std::string, double> result;
  double frames = 0;
  for (const torch::Tensor& clip : clips_) frames += static_cast<double>(clip.size(0));
  for (size_t k = 0; k < tallies.size(); ++k) {
    sum_over_ranks(tallies[k].errors, group, device_);
    sum_over_ranks(tallies[k].smoothness.sums(), group, device_);
    std::map<std::string, double>& own = figures.emplace_back(tallies[k].smoothness.figures());
    own["tokens_per_second"] = kind.fps() * static_cast<double>(column_counts_[k]) / static_cast<double>(stride);
    own["reconstruction"] = tallies[k].errors[0] / frames;
    if (physical_) own["error_mm"] = tallies[k].errors[1] / frames;
    for (const auto& [name, value] : own)
      result[k + 1 == tallies.size() ? name : concat(name, "/", column_counts_[k], "_levels")] = value;
  }
  result[score_name()] = score(figures);
  if (const auto* layout = features_.representation.layout_if<PoseLayout>(); layout != nullptr && tries_foot_lock_)
    result[kFootLockRatio] = foot_lock_ratio(*layout, group);
  return result;
}

}  // namespace kinetok::clips
