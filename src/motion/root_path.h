#pragma once

#include <array>
#include <span>
#include <vector>

namespace kinetok {

/// Where the travelling joint is, in radians and millimetres.
struct RootPlace {
  double heading = 0;              // not wrapped: it counts whole turns
  std::array<double, 2> ground{};  // along the two axes that follow the up axis in x, y, z order
  double height = 0;
};

using RootPath = std::vector<RootPlace>;

/// How it got there from the frame before: the part of a feature frame that does not depend on place or heading.
struct RootStep {
  double turn = 0;
  std::array<double, 2> move{};  // in the frame of the new heading
  double height = 0;             // absolute
};

RootStep step_between(const RootPlace& from, const RootPlace& to);
RootPlace advance(const RootPlace& from, const RootStep& step);

/// The path of `steps` whose first frame has the heading and ground position of `start`.
RootPath integrate(std::span<const RootStep> steps, const RootPlace& start);

}  // namespace kinetok
