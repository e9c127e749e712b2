#pragma once

#include <array>
#include <vector>

#include "motion/geometry.h"

namespace kinetok {

/// Turns a pose's rotations into Euler angles together, which is several times faster than one at a time.
class EulerSolver {
 public:
  void clear();
  void add(const Quat& rotation, const std::array<int, 3>& axes);
  void solve();
  /// The angles (radians) for which the rotation added at `index` is about(axes[0]) * about(axes[1]) * about(axes[2]).
  /// Of all that are, those nearest to `previous`, so that a smooth motion gives smooth curves.
  Vec3 angles(size_t index, const Vec3& previous) const;

 private:
  std::vector<double> parities_;
  std::vector<double> x_;
  std::vector<double> y_;
  std::vector<double> directions_;
};

}  // namespace kinetok
