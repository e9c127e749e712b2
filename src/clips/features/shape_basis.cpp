#include "clips/features/shape_basis.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/random.h"

namespace kinetok {
namespace {

using Rows = std::vector<std::vector<float>>;

/// Sums in a fixed order, in several lanes so that additions need not wait for each other.
double inner(std::span<const float> a, std::span<const float> b) {
  constexpr size_t kLanes = 8;
  std::array<double, kLanes> sums{};
  size_t i = 0;
  for (; i + kLanes <= a.size(); i += kLanes) {
    for (size_t lane = 0; lane < kLanes; ++lane) sums[lane] += double{a[i + lane]} * b[i + lane];
  }
  for (; i < a.size(); ++i) sums[0] += double{a[i]} * b[i];
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

void add_scaled(std::span<float> sum, std::span<const float> part, double factor) {
  const auto single = static_cast<float>(factor);
  for (size_t i = 0; i < sum.size(); ++i) sum[i] += single * part[i];
}

/// Makes `row` a unit vector at right angles to `others`, or zero if it lies among them.
void orthonormalize(std::vector<float>& row, std::span<const std::vector<float>> others) {
  const double before = inner(row, row);
  for (int pass = 0; pass < 2; ++pass) {  // the second removes the first's rounding
    for (const std::vector<float>& other : others) add_scaled(row, other, -inner(row, other));
  }
  const double after = inner(row, row);
  const double factor = after > 1e-16 * before ? 1 / std::sqrt(after) : 0;
  for (float& value : row) value = static_cast<float>(value * factor);
}

/// How to mix centred frames into each leading component: orthogonal iteration on their Gram matrix, scaled to trace 1.
Rows leading_mixtures(const Rows& frames, double energy, int64_t count) {
  constexpr int kRounds = 12;
  const size_t size = frames.size();
  Rows gram(size, std::vector<float>(size));
  for (size_t i = 0; i < size; ++i) {
    for (size_t j = 0; j <= i; ++j) gram[i][j] = gram[j][i] = static_cast<float>(inner(frames[i], frames[j]) / energy);
  }
  Rows mixtures(count, std::vector<float>(size));
  for (size_t k = 0; k < mixtures.size(); ++k) {
    for (size_t i = 0; i < size; ++i) mixtures[k][i] = random_unit({k, i}) - 0.5F;
  }
  for (int round = 0; round < kRounds; ++round) {
    for (size_t k = 0; k < mixtures.size(); ++k) {
      const std::vector<float> previous = mixtures[k];
      for (size_t i = 0; i < size; ++i) mixtures[k][i] = static_cast<float>(inner(gram[i], previous));
      orthonormalize(mixtures[k], std::span(mixtures).first(k));
    }
  }
  return mixtures;
}

}  // namespace

void ShapeBasis::project(std::span<const float> frame, std::span<float> weights) const {
  std::vector<float> centred(frame.begin(), frame.end());
  add_scaled(centred, mean, -1);
  for (int64_t k = 0; k < shapes.rows(); ++k) weights[k] = static_cast<float>(inner(shapes.row(k), centred));
}

void ShapeBasis::combine(std::span<const float> weights, std::span<float> frame) const {
  std::ranges::copy(mean, frame.begin());
  for (int64_t k = 0; k < shapes.rows(); ++k) add_scaled(frame, shapes.row(k), weights[k]);
}

ShapeBasis fit_shape_basis(Rows frames, int64_t most) {
  const size_t width = frames.front().size();
  std::vector<float> mean(width);
  for (const std::vector<float>& frame : frames) add_scaled(mean, frame, 1 / static_cast<double>(frames.size()));
  double energy = 1e-30;
  for (std::vector<float>& frame : frames) {
    add_scaled(frame, mean, -1);
    energy += inner(frame, frame);
  }

  Rows shapes;
  double left = energy;
  for (const std::vector<float>& mixture : leading_mixtures(frames, energy, std::min(most, std::ssize(frames)))) {
    if (left < 1e-6 * energy) break;
    std::vector<float> shape(width);
    for (size_t i = 0; i < frames.size(); ++i) add_scaled(shape, frames[i], mixture[i]);
    orthonormalize(shape, shapes);
    for (const std::vector<float>& frame : frames) left -= std::pow(inner(frame, shape), 2);
    if (inner(shape, shape) > 0.5) shapes.push_back(std::move(shape));
  }
  if (shapes.empty()) shapes.emplace_back(width).front() = 1;  // nothing moves

  ShapeBasis basis{std::move(mean), Array<float>({std::ssize(shapes), static_cast<int64_t>(width)})};
  for (int64_t k = 0; k < basis.shapes.rows(); ++k) std::ranges::copy(shapes[k], basis.shapes.row(k).begin());
  return basis;
}

}  // namespace kinetok
