#include "motion/features/root_path.h"

#include "motion/skeleton/geometry.h"

namespace kinetok {
namespace {

std::array<double, 2> turned(const std::array<double, 2>& vector, double radians) {
  const auto [sine, cosine] = math::sin_cos(radians);
  return {cosine * vector[0] - sine * vector[1], sine * vector[0] + cosine * vector[1]};
}

}  // namespace

RootStep step_between(const RootPlace& from, const RootPlace& to) {
  return {wrap_angle(to.heading - from.heading),
          turned({to.ground[0] - from.ground[0], to.ground[1] - from.ground[1]}, -to.heading), to.height};
}

RootPlace advance(const RootPlace& from, const RootStep& step) {
  const double heading = from.heading + step.turn;
  const auto move = turned(step.move, heading);
  return {heading, {from.ground[0] + move[0], from.ground[1] + move[1]}, step.height};
}

RootPath integrate(std::span<const RootStep> steps, const RootPlace& start) {
  RootPath path;
  path.reserve(steps.size());
  for (const RootStep& step : steps) {
    path.push_back(path.empty() ? RootPlace{start.heading, start.ground, step.height} : advance(path.back(), step));
  }
  return path;
}

}  // namespace kinetok
