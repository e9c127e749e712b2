#include "motion/euler.h"

namespace kinetok {
namespace {

Vec3 unwrapped(const Vec3& angles, const Vec3& previous) {
  Vec3 result;
  for (int i = 0; i < 3; ++i) result[i] = previous[i] + wrap_angle(angles[i] - previous[i]);
  return result;
}

}  // namespace

Vec3 euler_angles(const Quat& rotation, const std::array<int, 3>& axes, const Vec3& previous) {
  const auto [i, j, k] = axes;
  const double parity = j == (i + 1) % 3 ? 1 : -1;
  const Vec3 row = rotation.inverse().rotate(Vec3::axis(i));
  const double middle_cosine = std::sqrt(row[i] * row[i] + row[j] * row[j]);
  const double middle = std::atan2(parity * row[k], middle_cosine);
  // In gimbal lock the outer angles turn about one axis: the last stays, and the first takes all of the change.
  const double last = middle_cosine > 1e-6 ? std::atan2(-parity * row[j], row[i]) : previous[2];
  const Vec3 column = (rotation * Quat::about(k, -last)).rotate(Vec3::axis(j));
  const double first = std::atan2(parity * column[k], column[j]);

  const Vec3 direct = unwrapped({{first, middle, last}}, previous);
  const Vec3 flipped = unwrapped({{first + kPi, kPi - middle, last + kPi}}, previous);
  return norm(direct - previous) <= norm(flipped - previous) ? direct : flipped;
}

}  // namespace kinetok
