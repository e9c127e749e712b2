#include "corpus/rotation_survey.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <tuple>

namespace kinetok {
namespace {

using RotationKind = ChannelRotation::Kind;

constexpr float kFullTurn = 2 * std::numbers::pi_v<float>;
constexpr float kRoundingInFiles = 2e-3F;

/// How far apart two descriptions of one rotation are.
float switch_length(const ChannelRotation& rotation) {
  return rotation.kind == RotationKind::kQuaternion ? 2 : rotation.period;
}

}  // namespace

RotationSurvey::RotationSurvey(int64_t channels) : channels_(channels) {
  for (int64_t first = 0; first < channels; ++first) {
    for (const ChannelRotation& rotation : {ChannelRotation{RotationKind::kQuaternion, first},
                                            {RotationKind::kVector, first, {}, kFullTurn},
                                            {RotationKind::kAngle, first, {}, kFullTurn},
                                            {RotationKind::kAngle, first, {}, 360}}) {
      if (first + rotation.width() > channels) continue;
      Candidate& candidate = candidates_.emplace_back(Candidate{rotation});
      candidate.least.fill(HUGE_VALF);
      candidate.most.fill(-HUGE_VALF);
    }
  }
}

void RotationSurvey::Candidate::add(float* frame, const float* before) {
  constexpr float kShortShare = 0.1F;
  const ChannelRotation::Values values = rotation.values_in(frame);
  for (size_t k = 0; k < values.size(); ++k) {
    least[k] = std::min(least[k], values[k]);
    most[k] = std::max(most[k], values[k]);
  }
  const float length = std::sqrt(rotation.squared_distance(frame, {}));
  if (rotation.kind == RotationKind::kQuaternion) possible = std::abs(length - 1) < kRoundingInFiles;
  if (rotation.kind == RotationKind::kVector) possible = length < kFullTurn / 2 + kRoundingInFiles;
  if (rotation.kind == RotationKind::kAngle)
    possible = length < rotation.period + kRoundingInFiles && most[0] - least[0] < rotation.period + kRoundingInFiles;
  if (before == nullptr) return;
  const ChannelRotation::Values last = rotation.values_in(before);
  const float short_step = kShortShare * switch_length(rotation);
  if (rotation.squared_distance(frame, last) < short_step * short_step) return;
  rotation.bring_near(frame, last);
  const float step = std::sqrt(rotation.squared_distance(frame, last));
  std::copy_n(values.begin(), rotation.width(), frame + rotation.first);
  // A command that goes from one end of its range to exactly the other is a switch of another kind.
  if (step >= short_step || (rotation.kind == RotationKind::kAngle && step < 1e-6F * rotation.period)) {
    ++leaps;
  } else {
    ++switches;
    switch_size += step;
  }
}

void RotationSurvey::add(std::span<const float> frames) {
  std::vector<float> frame(channels_);
  for (const float* before = nullptr; !frames.empty(); before = frames.data(), frames = frames.subspan(channels_)) {
    std::copy_n(frames.begin(), channels_, frame.begin());
    for (Candidate& candidate : candidates_) {
      if (candidate.possible) candidate.add(frame.data(), before);
    }
  }
  std::erase_if(candidates_, [](const Candidate& candidate) { return !candidate.possible; });
}

std::vector<int64_t> RotationSurvey::quaternions() const {
  std::vector<int64_t> firsts;
  for (const Candidate& candidate : candidates_) {
    if (candidate.rotation.kind != RotationKind::kQuaternion ||
        (!firsts.empty() && candidate.rotation.first < firsts.back() + 4))
      continue;
    // A lone channel of 1 and -1 beside channels of 0 has that length too.
    int moving = 0;
    for (size_t k = 0; k < candidate.least.size(); ++k) moving += candidate.most[k] > candidate.least[k] ? 1 : 0;
    if (moving >= 2) firsts.push_back(candidate.rotation.first);
  }
  return firsts;
}

std::vector<ChannelRotation> RotationSurvey::switching() const {
  const std::vector<int64_t> unit = quaternions();
  std::vector<Candidate> found;
  std::ranges::copy_if(candidates_, std::back_inserter(found), [&](const Candidate& candidate) {
    return candidate.switches > candidate.leaps && (candidate.rotation.kind != RotationKind::kQuaternion ||
                                                    std::ranges::count(unit, candidate.rotation.first) > 0);
  });
  // Of those that share a channel, the one whose switches leave the shortest steps explains them best. An angle
  // explains only one channel's, so a vector that fits wins.
  std::ranges::stable_sort(found, {}, [](const Candidate& candidate) {
    return std::tuple(-candidate.rotation.width(), candidate.switch_size / static_cast<double>(candidate.switches));
  });
  std::vector<ChannelRotation> rotations;
  for (const Candidate& candidate : found) {
    ChannelRotation rotation = candidate.rotation;
    const auto overlaps = [&](const ChannelRotation& other) {
      return other.first < rotation.first + rotation.width() && rotation.first < other.first + other.width();
    };
    if (std::ranges::any_of(rotations, overlaps)) continue;
    if (rotation.kind == RotationKind::kAngle && candidate.least[0] < -kRoundingInFiles)
      rotation.lowest = -rotation.period / 2;
    for (int64_t k = 0; rotation.kind == RotationKind::kQuaternion && k < 4; ++k) {
      if (candidate.least[k] >= 0 && candidate.most[k] > 0) rotation.positive = k;
    }
    rotations.push_back(rotation);
  }
  return rotations;
}

}  // namespace kinetok
