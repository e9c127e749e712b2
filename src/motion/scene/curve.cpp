#include "motion/scene/curve.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "motion/skeleton/resampler.h"

namespace kinetok {
namespace {

/// Times are stored as floats, and sometimes rounded to the millisecond.
constexpr double kKeySlackSeconds = 6e-4;
constexpr double kFastestKeyRate = 240;

}  // namespace

void Curve::sample(double time, std::span<double> out) const {
  constexpr double kLeastAngle = 1e-6;
  const bool cubic = interpolation == Interpolation::kCubic;
  const size_t count = width();
  const auto element = [&](size_t key, size_t which) { return &values[(cubic ? 3 * key + which : key) * count]; };
  const size_t next = std::ranges::upper_bound(times, time + kKeySlackSeconds) - times.begin();
  const size_t key = std::max<size_t>(next, 1) - 1;
  const double* from = element(key, 1);
  if (next == 0 || next == times.size() || interpolation == Interpolation::kStep ||
      time < times[key] + kKeySlackSeconds) {
    std::copy_n(from, count, out.begin());
    return;
  }
  const double* to = element(next, 1);
  const double span = times[next] - times[key];
  const double t = (time - times[key]) / span;
  double to_weight = cubic ? t * t * (3 - 2 * t) : t;
  double from_weight = 1 - to_weight;
  if (is_rotation && !cubic) {
    const double cosine = std::inner_product(from, from + count, to, 0.0);
    if (const double angle = math::acos(std::min(1.0, std::abs(cosine))); angle > kLeastAngle) {
      from_weight = math::sin((1 - t) * angle) / math::sin(angle);
      to_weight = math::sin(t * angle) / math::sin(angle);
    }
    if (cosine < 0) to_weight = -to_weight;
  }
  for (size_t i = 0; i < count; ++i) {
    out[i] = from_weight * from[i] + to_weight * to[i];
    if (cubic) out[i] += span * t * (1 - t) * ((1 - t) * element(key, 2)[i] - t * element(next, 0)[i]);
  }
}

void KeyTimes::add(std::span<const double> times) {
  if (!curves_.empty() && times.size() > 1 && curves_.back().size() == 1) curves_.clear();
  const bool is_ignored = !curves_.empty() && times.size() == 1 && curves_.back().size() > 1;
  if (curves_.empty() || (!is_ignored && !std::ranges::equal(times, curves_.back())))
    curves_.emplace_back(times.begin(), times.end());
}

double KeyTimes::start() const {
  return std::ranges::min_element(curves_, {}, [](const auto& times) { return times.front(); })->front();
}

double KeyTimes::end() const {
  return std::ranges::max_element(curves_, {}, [](const auto& times) { return times.back(); })->back();
}

const std::vector<double>& KeyTimes::densest() const {
  return *std::ranges::max_element(curves_, {}, [](const auto& times) { return times.size(); });
}

bool KeyTimes::lie_on_frames(double fps) const {
  if (std::isnan(fps) || fps < 1 || fps > kFastestKeyRate) return false;
  const double origin = start();
  const auto on_a_frame = [&](double time) {
    return std::abs(std::remainder(time - origin, 1 / fps)) <= kKeySlackSeconds;
  };
  return std::ranges::all_of(curves_, [&](const auto& times) { return std::ranges::all_of(times, on_a_frame); });
}

double KeyTimes::frame_rate(double preferred) const {
  constexpr double kSlowestBaked = 10;
  // A baked animation has a key on every frame, at any rate.
  const std::vector<double>& times = densest();
  const double mean_step =
      times.size() > 2 ? (times.back() - times.front()) / static_cast<double>(times.size() - 1) : 0;
  const bool may_be_baked = mean_step > 1 / (kFastestKeyRate + 1) && mean_step <= 1 / kSlowestBaked + kKeySlackSeconds;
  for (const double fps : {preferred, may_be_baked ? snapped_fps(mean_step) : 0, 30.0, 24.0, 25.0, 60.0, 50.0, 120.0}) {
    if (lie_on_frames(fps)) return fps;
  }
  return 0;
}

}  // namespace kinetok
