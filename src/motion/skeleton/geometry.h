#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "base/portable_math.h"

namespace kinetok {

constexpr double kPi = std::numbers::pi;
constexpr double kRadiansPerDegree = kPi / 180;
constexpr double kMmPerMetre = 1000;

/// `radians` wrapped to [-pi, pi].
inline double wrap_angle(double radians) { return radians - 2 * kPi * std::rint(radians * (0.5 / kPi)); }

struct Vec3 {
  std::array<double, 3> at{};

  static Vec3 axis(int index) {
    Vec3 unit;
    unit[index] = 1;
    return unit;
  }
  static Vec3 from(const float* values) { return {{values[0], values[1], values[2]}}; }

  double& operator[](int index) { return at[index]; }
  double operator[](int index) const { return at[index]; }
  bool operator==(const Vec3&) const = default;
};

inline Vec3 operator+(const Vec3& a, const Vec3& b) { return {{a[0] + b[0], a[1] + b[1], a[2] + b[2]}}; }
inline Vec3 operator-(const Vec3& a, const Vec3& b) { return {{a[0] - b[0], a[1] - b[1], a[2] - b[2]}}; }
inline Vec3 operator*(const Vec3& a, double s) { return {{a[0] * s, a[1] * s, a[2] * s}}; }
inline double dot(const Vec3& a, const Vec3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
inline double norm(const Vec3& a) { return std::sqrt(dot(a, a)); }
inline Vec3 cross(const Vec3& a, const Vec3& b) {
  return {{a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]}};
}

/// `a` normalized, or `fallback` if the length of `a` is zero or not finite.
inline Vec3 unit_or(const Vec3& a, const Vec3& fallback) {
  const double length = norm(a);
  return length > 1e-12 && std::isfinite(length) ? a * (1 / length) : fallback;
}

/// A unit vector perpendicular to the unit vector `a`: its cross product with an axis at least 45 degrees away.
inline Vec3 perpendicular(const Vec3& a) { return unit_or(cross(a, Vec3::axis(std::abs(a[0]) < 0.7 ? 0 : 1)), {}); }

/// A rotation as a unit quaternion.
struct Quat {
  double w = 1;
  Vec3 v;

  static Quat about(int axis, double radians) {
    const auto [sine, cosine] = math::sin_cos(radians / 2);
    return {cosine, Vec3::axis(axis) * sine};
  }
  /// The rotation that takes the x and y axes to the orthonormal vectors `x` and `y`.
  static Quat from_axes(const Vec3& x, const Vec3& y);
  /// The rotation that takes the x axis along `x`, and the y axis as near to `y` as possible.
  static Quat from_directions(const Vec3& x, const Vec3& y) {
    const Vec3 first = unit_or(x, Vec3::axis(0));
    return from_axes(first, unit_or(y - first * dot(y, first), perpendicular(first)));
  }
  /// The shortest rotation from the direction `from` to the direction `to`. The identity if either is zero.
  static Quat between(const Vec3& from, const Vec3& to);

  bool operator==(const Quat&) const = default;
  Quat inverse() const { return {w, v * -1}; }
  [[gnu::always_inline]] Vec3 rotate(const Vec3& point) const {
    const Vec3 twice = cross(v, point) * 2;
    return point + twice * w + cross(v, twice);
  }
};

[[gnu::always_inline]] inline Quat operator*(const Quat& a, const Quat& b) {
  return {a.w * b.w - dot(a.v, b.v), b.v * a.w + a.v * b.w + cross(a.v, b.v)};
}
inline double dot(const Quat& a, const Quat& b) { return a.w * b.w + dot(a.v, b.v); }
inline Quat normalized(const Quat& q) {
  const double length = std::sqrt(dot(q, q));
  return length > 1e-12 ? Quat{q.w / length, q.v * (1 / length)} : Quat{};
}

inline Quat from_rotation_vector(const Vec3& vector) {
  const auto [sine, cosine] = math::sin_cos(norm(vector) / 2);
  return {cosine, unit_or(vector, {}) * sine};
}

/// The axis of `rotation` times its angle in radians, which is at most pi.
inline Vec3 rotation_vector(const Quat& rotation) {
  const double angle = 2 * math::atan2(norm(rotation.v), std::abs(rotation.w));
  return unit_or(rotation.v, {}) * (rotation.w < 0 ? -angle : angle);
}

/// The sine of half the angle between two rotations.
inline double half_angle_sine(const Quat& a, const Quat& b) { return norm((a.inverse() * b).v); }

inline Quat Quat::from_axes(const Vec3& x, const Vec3& y) {
  const std::array<Vec3, 3> column{x, y, cross(x, y)};
  const double trace = x[0] + y[1] + column[2][2];
  const Vec3 skew{{y[2] - column[2][1], column[2][0] - x[2], x[1] - y[0]}};
  if (trace > 0) return normalized({1 + trace, skew});
  // Near a half turn w vanishes, so scale by the largest component of the axis.
  int i = y[1] > x[0] ? 1 : 0;
  if (column[2][2] > column[i][i]) i = 2;
  Quat q{skew[i], {}};
  for (int j = 0; j < 3; ++j) q.v[j] = column[i][j] + column[j][i] + (i == j ? 1 - trace : 0);
  return normalized(q);
}

inline Quat Quat::between(const Vec3& from, const Vec3& to) {
  const Vec3 a = unit_or(from, {});
  const Vec3 b = unit_or(to, {});
  return dot(a, b) < 1e-12 - 1 ? Quat{0, perpendicular(a)} : normalized({1 + dot(a, b), cross(a, b)});
}

/// The 24 rotations that map axes to axes, the identity first. `.ktk` files store indices, so the order is fixed.
inline const std::array<Quat, 24>& cube_rotations() {
  static const std::array<Quat, 24> rotations = [] {
    const auto direction = [](int index) { return Vec3::axis(index % 3) * (index < 3 ? 1 : -1); };
    std::array<Quat, 24> all;
    size_t count = 0;
    for (int x = 0; x < 6; ++x) {
      for (int y = 0; y < 6; ++y) {
        if (x % 3 != y % 3) all[count++] = Quat::from_axes(direction(x), direction(y));
      }
    }
    return all;
  }();
  return rotations;
}

struct Transform {
  Quat rotation;
  Vec3 translation;

  Vec3 apply(const Vec3& point) const { return translation + rotation.rotate(point); }
  Transform inverse() const { return {rotation.inverse(), rotation.inverse().rotate(translation) * -1}; }
};

[[gnu::always_inline]] inline Transform operator*(const Transform& a, const Transform& b) {
  return {a.rotation * b.rotation, a.apply(b.translation)};
}

}  // namespace kinetok
