#include "corpus/channel_survey.h"

#include <algorithm>

namespace kinetok {

float ChannelSurvey::spread() const {
  constexpr float kLeastShareOfRange = 0.01F;
  std::vector<float> sorted = sample;
  std::ranges::sort(sorted);
  const size_t hundredth = sorted.size() / 100;
  const float middle = sorted[sorted.size() - 1 - hundredth] - sorted[hundredth];
  return middle > kLeastShareOfRange * (range[1] - range[0]) ? middle : range[1] - range[0];
}

bool ChannelSurvey::is_rough() const {
  constexpr double kLeastStepInSpreads = 0.15;  // white noise has 0.3
  return steps > 0 && 4 * changes > steps &&
         std::sqrt(squared_changes / static_cast<double>(steps)) > kLeastStepInSpreads * spread();
}

double ChannelSurvey::jumpiness() const {
  constexpr double kMostChangingShare = 0.3;
  constexpr double kLeastJumpInSpreads = 0.05;
  if (changes == 0 || static_cast<double>(changes) > kMostChangingShare * static_cast<double>(steps)) return 0;
  const double squares = squared_changes / std::pow(spread(), 2);
  return std::sqrt(squares / static_cast<double>(changes)) > kLeastJumpInSpreads ? squares / static_cast<double>(steps)
                                                                                 : 0;
}

std::vector<float> ChannelSurvey::discrete_values(int64_t most) const {
  // A value that comes once or twice is a sample of a continuous quantity.
  constexpr int64_t kLeastFrames = 20;
  const int64_t least = std::max(kLeastFrames, std::ssize(sample) / int64_t{200});
  const auto is_common = [&](float value) { return std::ranges::count(sample, value) >= least; };
  const bool is_discrete =
      distinct.size() == 1 || (std::ssize(distinct) <= most && std::ranges::all_of(distinct, is_common));
  return is_discrete ? std::vector(distinct.begin(), distinct.end()) : std::vector<float>();
}

void centre_rotation(ChannelRotation& rotation, std::span<ChannelSurvey> channels) {
  constexpr int kRounds = 4;
  channels = channels.subspan(rotation.first, rotation.width());
  ChannelRotation own = rotation;
  own.first = 0;
  const size_t count = channels.front().sample.size();
  // Its first guess is a frame. Each round moves it to the mean of the frames as they lie around it.
  for (size_t k = 0; k < channels.size(); ++k) own.centre[k] = channels[k].sample[count / 2];
  for (int round = 0; round < kRounds; ++round) {
    std::array<double, 4> sum{};
    for (size_t t = 0; t < count; ++t) {
      ChannelRotation::Values values{};
      for (size_t k = 0; k < channels.size(); ++k) values[k] = channels[k].sample[t];
      own.bring_near(values.data(), own.centre);
      for (size_t k = 0; k < channels.size(); ++k) sum[k] += channels[k].sample[t] = values[k];
    }
    for (size_t k = 0; k < channels.size(); ++k)
      own.centre[k] = static_cast<float>(sum[k] / static_cast<double>(count));
  }
  rotation.centre = own.centre;
  for (ChannelSurvey& channel : channels) {
    const auto [least, most] = std::ranges::minmax(channel.sample);
    // A chunk that starts at the edge of a rotation that goes all the way round runs on beyond that edge.
    const bool goes_round =
        rotation.kind == ChannelRotation::Kind::kQuaternion ? most - least > 1 : most - least > rotation.period / 2;
    const float beyond = goes_round ? most - least : 0;
    channel.range = {least - beyond, most + beyond};
    channel.changes = 0;  // its switches are neither jumps nor noise
  }
}

}  // namespace kinetok
