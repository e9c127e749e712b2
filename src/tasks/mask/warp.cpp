#include "tasks/mask/warp.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/random.h"
#include "tasks/mask/grid.h"

namespace kinetok::masks {
namespace {

/// Factors of x and y.
using WarpRow = std::array<float, 2>;

/// The lowest and highest value that `row` gives to the middle of a set pixel, with half a pixel around them.
std::array<float, 2> warped_extent(std::span<const uint8_t> grid, const WarpRow& row) {
  const int threshold = (std::ranges::max(grid) + 1) / 2;
  const auto is_set = [&](uint8_t value) { return value >= threshold; };
  std::array extent{HUGE_VALF, -HUGE_VALF};
  for (int64_t y = 0; y < kGridSide; ++y) {
    const std::span<const uint8_t> line = grid.subspan(y * kGridSide, kGridSide);
    const int64_t first = std::find_if(line.begin(), line.end(), is_set) - line.begin();
    if (first == kGridSide) continue;
    const int64_t last = line.rend() - std::find_if(line.rbegin(), line.rend(), is_set) - 1;
    for (const int64_t x : {first, last}) {
      const float value = row[0] * static_cast<float>(x) + row[1] * static_cast<float>(y);
      extent = {std::min(extent[0], value - 0.5F), std::max(extent[1], value + 0.5F)};
    }
  }
  return extent;
}

/// Bilinear, and zero outside the grid.
float sample_grid(std::span<const uint8_t> grid, float x, float y) {
  constexpr auto kLast = static_cast<float>(kGridSide - 1);
  if (std::min(x, y) < -0.5F || std::max(x, y) > kLast + 0.5F) return 0;
  x = std::clamp(x, 0.0F, kLast);
  y = std::clamp(y, 0.0F, kLast);
  const int64_t left = std::min(static_cast<int64_t>(x), kGridSide - 2);
  const int64_t top = std::min(static_cast<int64_t>(y), kGridSide - 2);
  const auto along = [&](int64_t row) {
    const uint8_t* pair = &grid[row * kGridSide + left];
    return static_cast<float>(pair[0]) + (x - static_cast<float>(left)) * static_cast<float>(pair[1] - pair[0]);
  };
  return (along(top) + (y - static_cast<float>(top)) * (along(top + 1) - along(top))) / 255;
}

/// `grid` without `lines` rows or columns at one of its four sides; or whole, if little would be left.
std::vector<uint8_t> cut_grid(std::span<const uint8_t> grid, int side, int64_t lines) {
  std::vector<uint8_t> rest(grid.begin(), grid.end());
  for (int64_t i = 0; i < kGridPixels; ++i) {
    const int64_t line = side < 2 ? i / kGridSide : i % kGridSide;
    if ((side % 2 == 0 ? line : kGridSide - 1 - line) < lines) rest[i] = 0;
  }
  if (4 * std::accumulate(rest.begin(), rest.end(), 0) < std::accumulate(grid.begin(), grid.end(), 0)) {
    rest.assign(grid.begin(), grid.end());
  }
  return rest;
}

/// Where the middles of the output's pixels lie along one axis. The ends stay where they are.
std::array<float, kGridSide> bent_positions(const std::array<float, 2>& extent, float bend) {
  std::array<float, kGridSide> positions{};
  for (int64_t pixel = 0; pixel < kGridSide; ++pixel) {
    const float share = (static_cast<float>(pixel) + 0.5F) / kGridSide;
    positions[pixel] = extent[0] + (extent[1] - extent[0]) * (share + bend * share * (1 - share));
  }
  return positions;
}

}  // namespace

void warp_grid(std::span<const uint8_t> grid, const WarpOptions& options, uint64_t seed, std::span<float> out) {
  uint64_t draws = 0;
  const auto draw = [&] { return random_unit({seed, draws++}); };
  const auto within = [&](double most) { return static_cast<float>(most) * (2 * draw() - 1); };
  const auto negated = [](const WarpRow& row) { return WarpRow{-row[0], -row[1]}; };
  std::vector<uint8_t> rest;
  if (draw() < options.cut) {
    const auto side = static_cast<int>(4 * draw());
    rest = cut_grid(grid, side, static_cast<int64_t>(draw() * kGridSide / 2));
    grid = rest;
  }
  const double shear = draw() < 0.5F ? options.shear : 0;  // many real edges are level or upright
  WarpRow to_x{1, within(shear)};
  WarpRow to_y{within(shear), 1};
  if (draw() < options.mirror) to_x = negated(to_x);
  if (draw() < options.turn) {
    if (draw() < 0.5F) to_x = negated(to_x);
    if (draw() < 0.5F) to_y = negated(to_y);
    if (draw() < 0.5F) std::swap(to_x, to_y);
  }

  const std::array xs = bent_positions(warped_extent(grid, to_x), within(options.bend));
  const std::array ys = bent_positions(warped_extent(grid, to_y), within(options.bend));
  const float inverse = 1 / (to_x[0] * to_y[1] - to_x[1] * to_y[0]);
  for (int64_t row = 0; row < kGridSide; ++row) {
    const float y = ys[row];
    for (int64_t column = 0; column < kGridSide; ++column) {
      const float x = xs[column];
      out[row * kGridSide + column] =
          sample_grid(grid, (to_y[1] * x - to_x[1] * y) * inverse, (to_x[0] * y - to_y[0] * x) * inverse);
    }
  }
}

}  // namespace kinetok::masks
