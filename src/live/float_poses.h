#pragma once

#include <algorithm>
#include <span>

#include "base/fail.h"
#include "base/finite.h"
#include "motion/skeleton/skeleton.h"

/// Poses as callers hold them: arrays of floats, with quaternions as x, y, z, w.
namespace kinetok {

constexpr size_t kQuatValues = 4;

inline void check_value_count(std::span<const float> values, size_t expected, const char* what) {
  if (values.size() != expected) fail("expected ", expected, " values for ", what, ", found ", values.size());
}

inline void check_pose_values(std::span<const float> values, size_t expected, const char* what) {
  check_value_count(values, expected, what);
  if (!all_finite(values)) fail("expected finite values for ", what);
}

inline Quat quat_at(const float* values) {
  const Quat quat{values[3], Vec3::from(values)};
  if (dot(quat, quat) < 1e-12) fail("expected a rotation, found a quaternion of length 0");
  return normalized(quat);
}

inline void store_quat(const Quat& quat, float* values) {
  std::ranges::copy(to_offset(quat.v), values);
  values[3] = static_cast<float>(quat.w);
}

}  // namespace kinetok
