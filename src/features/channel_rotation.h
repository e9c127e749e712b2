#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace kinetok {

/// Channels of an array that together are a rotation, which other values would describe as well: an angle, a rotation
/// vector or a unit quaternion. The network gets values that do not jump from one description to another.
struct ChannelRotation {
  using Values = std::array<float, 4>;
  enum class Kind : uint8_t { kAngle, kVector, kQuaternion };

  Kind kind = Kind::kAngle;
  int64_t first = 0;  // channel
  Values centre{};    // a chunk starts with the description that is nearest to this
  float period = 0;   // of an angle
  /// An angle decodes within [lowest, lowest + period), and a rotation vector with a length of at most pi.
  float lowest = 0;
  /// A quaternion decodes with this component positive. -1 if the data has no such rule.
  int64_t positive = -1;

  int64_t width() const { return kind == Kind::kAngle ? 1 : kind == Kind::kVector ? 3 : 4; }
  /// Its own values among those of `frame`.
  Values values_in(const float* frame) const;
  /// The squared distance between its values in `frame` and `other`.
  float squared_distance(const float* frame, const Values& other) const;
  /// Gives `frame` the description that is nearest to `near`.
  void bring_near(float* frame, const Values& near) const;
  /// Gives `frame` the description that the data uses.
  void restore(float* frame) const;
};

}  // namespace kinetok
