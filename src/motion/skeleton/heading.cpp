#include "motion/skeleton/heading.h"

#include <algorithm>

namespace kinetok {

double twist_about(const Quat& rotation, int axis) {
  const double w = rotation.w;
  const double v = rotation.v[axis];
  return math::atan2(2 * w * v, w * w - v * v);
}

double HeadingTracker::next(const Quat& rotation) {
  // Squared cosines of half of 110 and 150 degrees.
  constexpr double kTwistOnly = 0.329;
  constexpr double kCarriedOnly = 0.067;
  const double uprightness = rotation.w * rotation.w + rotation.v[up_axis_] * rotation.v[up_axis_];
  const double twist = twist_about(rotation, up_axis_);
  if (!previous_ || uprightness >= kTwistOnly) {
    heading_ = twist;
  } else {
    const double carried = heading_ + twist_about(rotation * previous_->inverse(), up_axis_);
    const double trust = std::max(0.0, (uprightness - kCarriedOnly) / (kTwistOnly - kCarriedOnly));
    heading_ = wrap_angle(carried + trust * wrap_angle(twist - carried));
  }
  previous_ = rotation;
  return heading_;
}

}  // namespace kinetok
