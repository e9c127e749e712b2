#include "motion/skeleton/two_bone_ik.h"

#include <algorithm>

namespace kinetok {

TwoBoneIk::Turns TwoBoneIk::solve() const {
  const Vec3 upper = middle - start;
  const Vec3 lower = end - middle;
  const Vec3 normal = cross(upper, lower);
  const double product = norm(upper) * norm(lower);
  const double reach = norm(end - start);
  if (product == 0 || reach == 0) return {};

  const double bent = math::atan2(norm(normal), dot(upper, lower));
  const double cosine = (dot(target - start, target - start) - dot(upper, upper) - dot(lower, lower)) / (2 * product);
  const double leverage = std::pow(norm(normal) / reach, 2);  // the change in length for a radian, squared
  const double share = leverage > 0 ? leverage / (leverage + std::pow(damping * reach, 2)) : 0;
  const Quat bend =
      from_rotation_vector(unit_or(normal, {}) * (share * (math::acos(std::clamp(cosine, -1.0, 1.0)) - bent)));
  const Quat aim = Quat::between(upper + bend.rotate(lower), target - start);
  return {aim, aim * bend};
}

}  // namespace kinetok
