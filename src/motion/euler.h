#pragma once

#include <array>

#include "motion/geometry.h"

namespace kinetok {

/// The angles (radians) for which `rotation` is about(axes[0]) * about(axes[1]) * about(axes[2]). Of all that are,
/// those nearest to `previous`, so that a smooth motion gives smooth curves.
Vec3 euler_angles(const Quat& rotation, const std::array<int, 3>& axes, const Vec3& previous);

}  // namespace kinetok
