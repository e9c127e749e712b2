#include "tasks/clips/window_source.h"

#include <algorithm>

#include "base/random.h"
#include "motion/features/posture_habits.h"
#include "tasks/clips/jump_fit.h"

namespace kinetok::clips {

namespace {

/// Of the blended windows, so many are also offset; by half as much with this many frames of data as with none.
constexpr float kOffsetShare = 0.25F;
constexpr float kFewFrames = 300;
constexpr double kStrongestHabits = 1.5;

/// The independent random streams of `augment`. Reordering them changes what every seed trains on.
enum AugmentStream : uint8_t {
  kMirrorDraw,
  kMixDraw,
  kMixWindowDraw,
  kMixMirrorDraw,
  kMixWeightDraw,
  kOffsetDraw,
  kOffsetSizeDraw,
  kOffsetValueDraw,
  kSpeedDraw,
  kSpeedFactorDraw,
  kSpeedWindowDraw,
  kAmplitudeDraw,
  kAmplitudeFactorDraw,
  kNegateDraw,
  kReverseDraw,
  kHabitDraw,
  kHabitStrengthDraw,
  kChannelDraw,
};

}  // namespace

WindowSource::WindowSource(const FeatureSet& features, const AugmentOptions& options, std::optional<JumpCodes> jumps)
    : features_(features),
      width_(features.representation.features->width()),
      mix_(options.mix),
      speed_range_(features.representation.has_skeleton() ? options.speed_range : 0),
      amplitude_range_(features.representation.is_array() ? options.amplitude_range : 0),
      reverse_(features.representation.is_array() ? options.reverse : 0),
      habits_(options.habits),
      channel_mix_(features.representation.is_array() ? options.channel_mix : 0),
      jumps_(std::move(jumps)),
      constant_(width_) {
  if (features.representation.is_standard_body()) standard_body_ = features.representation.layout_if<PoseLayout>();
  if (const ActionLayout* actions = features.representation.actions) {
    for (int64_t c = 0; c < width_; ++c) constant_[c] = actions->channels[c].values.size() == 1;
  }
  double weighted = 0;
  for (size_t run = 0; run < features.train.size(); ++run) {
    const int64_t frames = std::ssize(features.train[run]) / width_;
    frames_ += frames;
    weighted += static_cast<double>(frames) * features.weight(run);
    ends_.push_back(static_cast<int64_t>(std::ceil(weighted)));
  }
  const double minutes = static_cast<double>(frames()) / features.representation.features->fps() / 60;
  if (options.mix_minutes > 0) mix_ *= options.mix_minutes / (options.mix_minutes + minutes);
  if (options.mirror) choose_mirror();
}

void WindowSource::choose_mirror() {
  const std::vector<FrameMirror> mirrors = features_.representation.training->mirrors(features_.mean);
  const auto found = std::ranges::find_if(mirrors, [&](const FrameMirror& mirror) { return is_plausible(mirror); });
  if (found != mirrors.end()) {
    mirror_ = *found;
    mirror_note_ = "mirror: left and right are paired by the rig's shape";
  } else if (!features_.representation.has_skeleton()) {
    mirror_note_ = "mirror: off, as only a skeleton has a known left and right";
  } else if (mirrors.empty()) {
    mirror_note_ = "mirror: off, as neither the rig's offsets nor its mean pose pair its left bones with its right";
  } else {
    mirror_note_ = "mirror: off, as the clips keep to one side, so that their mirror images are unlike any of them";
  }
}

/// Offsets can be symmetric while the joints' own axes are not. The mean pose then mirrors to one far from the data.
bool WindowSource::is_plausible(const FrameMirror& mirror) const {
  constexpr uint64_t kSamples = 512;
  std::vector<float> frame(width_);
  std::vector<float> mirrored(width_);
  std::vector<double> shift(width_);
  double spread = 0;
  for (uint64_t i = 0; i < kSamples; ++i) {
    draw(random_bits({i}), frame);
    mirror(frame, mirrored);
    for (int64_t c = 0; c < width_; ++c) {
      shift[c] += (mirrored[c] - frame[c]) / features_.scale[c] / kSamples;
      spread += std::pow((frame[c] - features_.mean[c]) / features_.scale[c], 2) / kSamples;
    }
  }
  return std::inner_product(shift.begin(), shift.end(), shift.begin(), 0.0) < spread;
}

void WindowSource::draw(uint64_t bits, std::span<float> window) const {
  const auto run =
      features_.train[std::ranges::upper_bound(ends_, static_cast<int64_t>(bits % ends_.back())) - ends_.begin()];
  const int64_t length = std::ssize(window) / width_;
  const int64_t held = std::ssize(run) / width_;
  const auto first = static_cast<int64_t>(random_bits({bits}) % std::max<int64_t>(1, held - length + 1));
  for (int64_t t = 0; t < length; ++t) {
    std::copy_n(&run[std::min(first + t, held - 1) * width_], width_, &window[t * width_]);
  }
  if (jumps_) remove_jumps(*jumps_, features_.scale, window);
}

/// A few minutes of episodes tie every channel to the others, and the next episode breaks those ties. Most windows
/// change little, and a few change much.
void WindowSource::vary_channels(uint64_t bits, std::span<float> window) const {
  constexpr double kOffsetPerShare = 4;
  const double share = 2 * channel_mix_ * std::pow(random_unit({bits, 0}), 2);
  const double reach = kOffsetPerShare * channel_mix_ * std::pow(random_unit({bits, 1}), 2);
  std::vector<float> other(window.size());
  draw(random_bits({bits, 2}), other);
  for (int64_t c = 0; c < width_; ++c) {
    if (constant_[c]) continue;
    const uint64_t own = random_bits({bits, 3, static_cast<uint64_t>(c)});
    const std::span<const float> source = random_unit({own}) < share ? other : window;
    const auto offset = static_cast<float>(reach * features_.scale[c] * (2 * random_unit({own, 1}) - 1));
    for (int64_t i = c; i < std::ssize(window); i += width_) window[i] = source[i] + offset;
  }
}

void WindowSource::draw_at_speed(uint64_t bits, float speed, std::span<float> window) const {
  const int64_t length = std::ssize(window) / width_;
  std::vector<float> source((static_cast<int64_t>(static_cast<float>(length) * speed) + 2) * width_);
  draw(bits, source);
  for (int64_t t = 0; t < length; ++t) {
    const float time = static_cast<float>(t) * speed;
    const float* before = &source[static_cast<int64_t>(time) * width_];
    const float share = time - std::floor(time);
    float* frame = &window[t * width_];
    for (int64_t c = 0; c < width_; ++c) frame[c] = before[c] + share * (before[c + width_] - before[c]);
    for (int64_t c = 0; c < PoseLayout::kRootFeatures - 1; ++c) frame[c] *= speed;  // the root's turn and move
  }
}

void WindowSource::scale_movement(float factor, std::span<float> window) const {
  std::vector<float> mean(width_);
  const float share = static_cast<float>(width_) / static_cast<float>(window.size());
  for (size_t first = 0; first < window.size(); first += width_) {
    for (int64_t c = 0; c < width_; ++c) mean[c] += share * window[first + c];
  }
  for (size_t first = 0; first < window.size(); first += width_) {
    for (int64_t c = 0; c < width_; ++c) window[first + c] += (factor - 1) * (window[first + c] - mean[c]);
  }
}

void WindowSource::mirror_half(uint64_t bits, std::span<float> window) const {
  if (!mirror_ || bits % 2 == 0) return;
  std::vector<float> frame(width_);
  for (; !window.empty(); window = window.subspan(width_)) {
    std::ranges::copy(window.first(width_), frame.begin());
    mirror_(frame, window.first(width_));
  }
}

void WindowSource::augment(uint64_t bits, std::span<float> window) const {
  if (speed_range_ > 0 && random_bits({bits, kSpeedDraw}) % 2 == 0) {
    const double speed = std::pow(1 + speed_range_, 2 * random_unit({bits, kSpeedFactorDraw}) - 1);
    draw_at_speed(random_bits({bits, kSpeedWindowDraw}), static_cast<float>(speed), window);
  }
  mirror_half(random_bits({bits, kMirrorDraw}), window);
  if (const uint64_t rig = random_bits({bits, kHabitDraw}); standard_body_ != nullptr && random_unit({rig}) < habits_)
    add_posture_habits(*standard_body_, rig, kStrongestHabits * random_unit({bits, kHabitStrengthDraw}), window);
  if (amplitude_range_ > 0 && random_bits({bits, kAmplitudeDraw}) % 2 == 0)
    scale_movement(
        static_cast<float>(std::pow(1 + amplitude_range_, 2 * random_unit({bits, kAmplitudeFactorDraw}) - 1)), window);
  if (random_unit({bits, kNegateDraw}) < reverse_) scale_movement(-1, window);
  for (auto rest = window; std::ssize(rest) > width_ && random_unit({bits, kReverseDraw}) < reverse_;
       rest = rest.subspan(width_, rest.size() - 2 * width_))
    std::ranges::swap_ranges(rest.first(width_), rest.last(width_));
  if (channel_mix_ > 0) vary_channels(random_bits({bits, kChannelDraw}), window);
  if (random_unit({bits, kMixDraw}) >= mix_) return;
  std::vector<float> other(window.size());
  draw(random_bits({bits, kMixWindowDraw}), other);
  mirror_half(random_bits({bits, kMixMirrorDraw}), other);
  // Some blends lead away from the other window, so that the data does not shrink towards its mean.
  const float share = random_unit({bits, kMixWeightDraw}) - 0.5F;
  for (size_t i = 0; i < window.size(); ++i) window[i] += share * (other[i] - window[i]);
  // A few seconds of motion span few directions. Offsets in all of them leave room for poses that it never took.
  if (random_unit({bits, kOffsetDraw}) >= kOffsetShare) return;
  const float reach =
      2 * random_unit({bits, kOffsetSizeDraw}) * kFewFrames / (kFewFrames + static_cast<float>(frames()));
  for (int64_t c = 0; c < width_; ++c) {
    if (constant_[c]) continue;
    const float offset =
        reach * features_.scale[c] * (2 * random_unit({bits, kOffsetValueDraw, static_cast<uint64_t>(c)}) - 1);
    for (int64_t i = c; i < std::ssize(window); i += width_) window[i] += offset;
  }
}

}  // namespace kinetok::clips
