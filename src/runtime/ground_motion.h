#pragma once

#include <cmath>
#include <numbers>

#include "base/portable_math.h"

/// Rigid motion on the ground plane. Only exactly rounded operations are used, so every CPU gives the same result.
namespace kinetok {

/// The same angle in [-pi, pi].
inline double principal_angle(double radians) { return std::remainder(radians, 2 * std::numbers::pi); }

/// A vector along the two ground axes.
struct GroundVector {
  double x = 0;
  double y = 0;

  GroundVector operator+(const GroundVector& other) const { return {x + other.x, y + other.y}; }
  GroundVector operator-(const GroundVector& other) const { return {x - other.x, y - other.y}; }
  GroundVector operator*(double factor) const { return {x * factor, y * factor}; }

  /// Turned from x towards y.
  GroundVector turned(double radians) const {
    const auto [sine, cosine] = math::sin_cos(radians);
    return {cosine * x - sine * y, sine * x + cosine * y};
  }
};

/// A place and heading as seen from another. The same thing is the motion that leads from that other one.
struct GroundMotion {
  double turn = 0;    // radians
  GroundVector move;  // mm, along the axes from before the turn

  /// Sums and multiples take each value by itself.
  GroundMotion operator+(const GroundMotion& other) const { return {turn + other.turn, move + other.move}; }
  GroundMotion operator-(const GroundMotion& other) const { return {turn - other.turn, move - other.move}; }
  GroundMotion operator*(double factor) const { return {turn * factor, move * factor}; }

  /// This motion followed by `next`.
  GroundMotion then(const GroundMotion& next) const { return {turn + next.turn, move + next.move.turned(turn)}; }
  /// What remains of this motion after `first`. The inverse of `then`.
  GroundMotion after(const GroundMotion& first) const {
    return {turn - first.turn, (move - first.move).turned(-first.turn)};
  }
  /// In mm. The turn counts as the distance that it moves a point `turn_radius_mm` away.
  double length(double turn_radius_mm) const {
    const double arc = turn * turn_radius_mm;
    return std::sqrt(arc * arc + move.x * move.x + move.y * move.y);
  }
};

}  // namespace kinetok
