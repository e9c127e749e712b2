#include "features/channel_rotation.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace kinetok {
namespace {

constexpr float kHalfTurnRadians = std::numbers::pi_v<float>;

/// Switches to the other description of a rotation vector or a quaternion.
void flip(const ChannelRotation& rotation, float* frame) {
  const float length = std::sqrt(rotation.squared_distance(frame, {}));
  if (length == 0) return;
  const float factor = rotation.kind == ChannelRotation::Kind::kVector ? 1 - 2 * kHalfTurnRadians / length : -1;
  for (float& value : std::span(frame + rotation.first, rotation.width())) value *= factor;
}

}  // namespace

ChannelRotation::Values ChannelRotation::values_in(const float* frame) const {
  Values values{};
  std::copy_n(frame + first, width(), values.begin());
  return values;
}

float ChannelRotation::squared_distance(const float* frame, const Values& other) const {
  float sum = 0;
  for (int64_t k = 0; k < width(); ++k) sum += (frame[first + k] - other[k]) * (frame[first + k] - other[k]);
  return sum;
}

void ChannelRotation::bring_near(float* frame, const Values& near) const {
  if (kind == Kind::kAngle) {
    frame[first] -= period * std::floor((frame[first] - (near[0] - period / 2)) / period);
    return;
  }
  const Values given = values_in(frame);
  const float distance = squared_distance(frame, near);
  flip(*this, frame);
  if (squared_distance(frame, near) >= distance) std::copy_n(given.begin(), width(), frame + first);
}

void ChannelRotation::restore(float* frame) const {
  if (kind == Kind::kAngle) frame[first] -= period * std::floor((frame[first] - lowest) / period);
  if (kind == Kind::kVector && squared_distance(frame, {}) > kHalfTurnRadians * kHalfTurnRadians) flip(*this, frame);
  if (kind == Kind::kQuaternion && positive >= 0 && frame[first + positive] < 0) flip(*this, frame);
}

}  // namespace kinetok
