#pragma once

#include <optional>

#include "motion/geometry.h"

namespace kinetok {

/// The twist of a rotation about an axis, in [-pi, pi]. It swings wildly when the rotation is nearly upside down.
double twist_about(const Quat& rotation, int axis);

/// Which way a body faces, frame after frame. While it leans by less than 110 degrees that is its twist, and depends
/// on the current frame alone. Further over, the heading is carried on from the frame before, and so stays smooth
/// through a cartwheel or a handstand.
class HeadingTracker {
 public:
  explicit HeadingTracker(int up_axis) : up_axis_(up_axis) {}

  /// `rotation` is the identity for an upright body.
  double next(const Quat& rotation);
  void reset() { previous_.reset(); }

 private:
  int up_axis_;
  std::optional<Quat> previous_;
  double heading_ = 0;
};

}  // namespace kinetok
