#include "corpus/action_fitter.h"

#include <algorithm>

#include "base/fail.h"
#include "corpus/channel_survey.h"
#include "corpus/rotation_survey.h"
#include "motion/skeleton/resampler.h"

namespace kinetok {
namespace {

class ActionFitter : public Fitter {
 public:
  ActionFitter(const Clip& first, const CorpusOptions& options)
      : options_(options.actions.value_or(ActionOptions{})),
        names_(first.channel_names),
        surveys_(first.values.shape().back()),
        rotations_(std::ssize(surveys_)) {
    if (!first.is<PlainArray>() || first.values.shape().size() > 3)
      fail("arch chunked needs arrays [frames, channels], or tables");
    array_ = {{std::ssize(surveys_)},
              options.rig.fps.value_or(first.frame_time > 0 ? snapped_fps(first.frame_time) : kUsualFps)};
    array_.key = first.container.key;
    rate_assumed_ = !options.rig.fps && first.frame_time == 0;
    if (options_.channel_names.empty()) return;
    names_.clear();
    for (size_t begin = 0, end = 0; begin <= options_.channel_names.size(); begin = end + 1) {
      end = std::min(options_.channel_names.find(',', begin), options_.channel_names.size());
      names_.emplace_back(trim(std::string_view(options_.channel_names).substr(begin, end - begin)));
    }
    if (names_.size() != surveys_.size())
      fail_usage("channel_names has ", names_.size(), " names, and the actions have ", surveys_.size(), " channels");
  }

  void add(const Clip& clip) override {
    constexpr size_t kMostSampledValues = 1 << 24;
    const size_t width = surveys_.size();
    if (array_.batch_size(clip.values.shape()) == 0 && clip.values.shape().size() > 2)
      fail("expected [frames, ", width, "] or a batch of those");
    // Arrays have neither names nor times, so tables beside them give both.
    if (names_.empty()) names_ = clip.channel_names;
    if (clip.frame_time > 0 && std::exchange(rate_assumed_, false)) array_.source_fps = snapped_fps(clip.frame_time);
    const size_t episode = clip.values.shape().size() > 2 ? clip.values.row_size() : clip.values.size();
    for (std::span<const float> rest = clip.values.values(); !rest.empty(); rest = rest.subspan(width), ++frames_) {
      const bool is_first = rest.size() % episode == 0;
      if (is_first) rotations_.add(rest.first(episode));
      for (size_t c = 0; c < width; ++c) {
        ChannelSurvey& survey = surveys_[c];
        const double change = is_first ? 0 : rest[c] - *(&rest[c] - width);
        survey.steps += is_first ? 0 : 1;
        survey.changes += change != 0 ? 1 : 0;
        survey.squared_changes += change * change;
        survey.range = {std::min(survey.range[0], rest[c]), std::max(survey.range[1], rest[c])};
        if (std::ssize(survey.distinct) <= std::max<int64_t>(options_.discrete_values, 1))
          survey.distinct.insert(rest[c]);
        if (frames_ % sample_every_ == 0) survey.sample.push_back(rest[c]);
      }
      if (surveys_.front().sample.size() * width < kMostSampledValues) continue;
      for (ChannelSurvey& survey : surveys_)
        std::erase_if(survey.sample, [odd = true](float /*value*/) mutable { return odd = !odd; });
      sample_every_ *= 2;
    }
  }

  Representation fit(const Logger& logger) override {
    constexpr int64_t kLongestChunk = 256;
    const int64_t chunk =
        std::clamp<int64_t>(std::llround(array_.source_fps / options_.step_rate.value_or(1)), 1, kLongestChunk);
    ActionLayout layout{array_, options_.stride.value_or(chunk), !names_.empty()};
    for (size_t c = 0; c < surveys_.size(); ++c) layout.channels.push_back({names_.empty() ? concat(c) : names_[c]});
    find_rotations(layout);
    const float usual_spread = usual_spread_of_motion();
    for (size_t c = 0; c < surveys_.size(); ++c)
      describe_channel(surveys_[c], usual_spread, layout.channels[c], layout.array.ranges.emplace_back());
    if (options_.jumps) {
      find_stepped(layout);
      layout.array.cut_off = 1;  // as far as the offsets of `JumpCodes` reach
    }
    apply("channel_weights", options_.channel_weights, layout,
          [&](size_t c, float weight) { layout.channels[c].weight *= weight; });
    apply("lower_limits", options_.lower_limits, layout,
          [&](size_t c, float limit) { layout.channels[c].limits[0] = limit; });
    apply("upper_limits", options_.upper_limits, layout,
          [&](size_t c, float limit) { layout.channels[c].limits[1] = limit; });
    for (const ActionChannel& channel : layout.channels) {
      if (channel.limits[0] > channel.limits[1])
        fail_usage("channel ", quote(channel.name), " has a lower limit above its upper one");
    }
    Representation representation = action_representation(std::move(layout));
    logger.info(representation.features->summary() + (rate_assumed_ ? " (the rate is assumed; fps sets it)" : ""));
    return representation;
  }

 private:
  void find_rotations(ActionLayout& layout) {
    layout.array.quaternions = rotations_.quaternions();
    layout.rotations = rotations_.switching();
    apply("angles", options_.angles, layout, [&](size_t c, float period) {
      const auto first = static_cast<int64_t>(c);
      std::erase_if(layout.rotations,
                    [&](const ChannelRotation& own) { return first >= own.first && first < own.first + own.width(); });
      layout.rotations.push_back(
          {ChannelRotation::Kind::kAngle, first, {}, period, surveys_[c].range[0] < 0 ? -period / 2 : 0});
    });
    for (ChannelRotation& rotation : layout.rotations) centre_rotation(rotation, surveys_);
  }

  /// The median spread of the channels that move smoothly; 0 if there are none.
  float usual_spread_of_motion() const {
    std::vector<float> spreads;
    for (const ChannelSurvey& survey : surveys_) {
      if (survey.distinct.size() > 1 && !survey.is_rough() && survey.jumpiness() == 0)
        spreads.push_back(survey.spread());
    }
    std::ranges::sort(spreads);
    return spreads.empty() ? 0 : spreads[(spreads.size() - 1) / 2];
  }

  void describe_channel(const ChannelSurvey& survey, float usual_spread, ActionChannel& channel,
                        std::array<float, 2>& range) const {
    constexpr float kLargestNoiseShare = 0.02F;
    constexpr float kWeightOfASwitch = 0.3F;
    constexpr float kSnapShareOfGap = 0.2F;
    range = survey.range;
    if (survey.is_rough() && range[1] - range[0] < kLargestNoiseShare * usual_spread) {
      // A joint that rests, with a sensor's noise. Scaled by its own spread, that noise would take most tokens.
      const double sum = std::accumulate(survey.sample.begin(), survey.sample.end(), 0.0);
      channel.values = {static_cast<float>(sum / static_cast<double>(survey.sample.size()))};
      channel.radius = usual_spread / 2;
      return;
    }
    channel.values = survey.discrete_values(options_.discrete_values);
    if (range[1] > range[0]) channel.radius = survey.spread() / 2;
    for (size_t i = 1; i < channel.values.size(); ++i)
      channel.snap_distance = std::min(channel.snap_distance.value_or(HUGE_VALF),
                                       kSnapShareOfGap * (channel.values[i] - channel.values[i - 1]));
    // Two values are far apart, and a small error between them vanishes.
    if (channel.values.size() == 2) channel.weight = kWeightOfASwitch;
  }

  void find_stepped(ActionLayout& layout) const {
    std::vector<double> jumpiness;
    for (size_t c = 0; c < surveys_.size(); ++c) {
      jumpiness.push_back(layout.channels[c].values.size() == 1 ? 0 : surveys_[c].jumpiness());
      if (jumpiness.back() > 0) layout.stepped.push_back(static_cast<int64_t>(c));
    }
    std::ranges::stable_sort(layout.stepped, std::greater(), [&](int64_t c) { return jumpiness[c]; });
  }

  /// A pattern matches a channel's name or its number.
  static void apply(const char* key, const std::map<std::string, double>& values, const ActionLayout& layout,
                    const std::function<void(size_t channel, float value)>& set) {
    for (const auto& [pattern, value] : values) {
      bool found = false;
      for (size_t c = 0; c < layout.channels.size(); ++c) {
        if (!matches_pattern(pattern, layout.channels[c].name) && pattern != concat(c)) continue;
        set(c, static_cast<float>(value));
        found = true;
      }
      if (!found)
        fail_usage(key, ": ", quote(pattern), " matches no channel's name, and no number from 0 to ",
                   layout.channels.size() - 1);
    }
  }

  ActionOptions options_;
  std::vector<std::string> names_;
  std::vector<ChannelSurvey> surveys_;
  RotationSurvey rotations_;
  ArrayLayout array_;
  bool rate_assumed_ = false;
  int64_t frames_ = 0;
  int64_t sample_every_ = 1;
};

}  // namespace

std::unique_ptr<Fitter> make_action_fitter(const Clip& first, const CorpusOptions& options) {
  return std::make_unique<ActionFitter>(first, options);
}

}  // namespace kinetok
