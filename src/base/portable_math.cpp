#include "base/portable_math.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace kinetok::math {
namespace {

constexpr double kHalfTurn = std::numbers::pi;

/// 1 / first!, 1 / (first + step)! and so on.
template <size_t kCount>
constexpr std::array<double, kCount> inverse_factorials(int first, int step) {
  std::array<double, kCount> terms{};
  for (int n = first; double& term : terms) {
    double factorial = 1;
    for (int factor = 2; factor <= n; ++factor) factorial *= factor;
    term = 1 / factorial;
    n += step;
  }
  return terms;
}

/// 1 / 3, 1 / 5 and so on.
template <size_t kCount>
constexpr std::array<double, kCount> inverse_odd_numbers() {
  std::array<double, kCount> terms{};
  for (int n = 1; double& term : terms) term = 1.0 / (n += 2);
  return terms;
}

/// terms[0] + terms[1] x + terms[2] x^2 and so on, as two chains that do not wait for each other.
template <size_t kCount>
double polynomial(const std::array<double, kCount>& terms, double x) {
  static_assert(kCount % 2 == 0);
  double even = terms[kCount - 2];
  double odd = terms[kCount - 1];
  for (size_t n = kCount - 2; n > 0; n -= 2) {
    even = even * (x * x) + terms[n - 2];
    odd = odd * (x * x) + terms[n - 1];
  }
  return even + odd * x;
}

}  // namespace

SineAndCosine sin_cos(double radians) {
  static constexpr auto kSineTerms = inverse_factorials<8>(3, 2);
  static constexpr auto kCosineTerms = inverse_factorials<8>(2, 2);
  // A quarter turn in two parts. The first is short, so that its multiples are exact.
  constexpr double kQuarterHigh = 0x1.921fb544p0;
  constexpr double kQuarterLow = 0x1.0b4611a626331p-34;
  if (!std::isfinite(radians)) return {NAN, NAN};
  if (std::abs(radians) > 1e6) radians = std::remainder(radians, 2 * kHalfTurn);
  const auto quarters = static_cast<int>(radians * (2 / kHalfTurn) + std::copysign(0.5, radians));
  const double x = (radians - quarters * kQuarterHigh) - quarters * kQuarterLow;
  const double sine = x - x * (x * x) * polynomial(kSineTerms, -x * x);
  const double cosine = 1 - x * x * polynomial(kCosineTerms, -x * x);
  const double sign = (quarters & 2) == 0 ? 1 : -1;
  return (quarters & 1) == 0 ? SineAndCosine{sign * sine, sign * cosine} : SineAndCosine{sign * cosine, -sign * sine};
}

double atan2(double y, double x) {
  static constexpr auto kTerms = inverse_odd_numbers<20>();
  if (std::isnan(x) || std::isnan(y)) return NAN;
  const double least = std::min(std::abs(x), std::abs(y));
  const double most = std::max(std::abs(x), std::abs(y));
  const double tangent = most == 0 ? 0 : least == most ? 1 : least / most;
  // Subtracting 45 degrees leaves a tangent below 0.42, where the series is short.
  const bool is_steep = tangent > std::numbers::sqrt2 - 1;
  const double t = is_steep ? (tangent - 1) / (tangent + 1) : tangent;
  double angle = t - t * (t * t) * polynomial(kTerms, -t * t) + (is_steep ? kHalfTurn / 4 : 0);
  if (std::abs(y) > std::abs(x)) angle = kHalfTurn / 2 - angle;
  return std::copysign(std::signbit(x) ? kHalfTurn - angle : angle, y);
}

double asin(double sine) { return atan2(sine, std::sqrt((1 - sine) * (1 + sine))); }

double acos(double cosine) { return atan2(std::sqrt((1 - cosine) * (1 + cosine)), cosine); }

double exp(double power) {
  static constexpr auto kTerms = inverse_factorials<14>(1, 1);
  constexpr double kLogOfTwoHigh = 0x1.62e42feep-1;
  constexpr double kLogOfTwoLow = 0x1.a39ef35793c76p-33;
  if (std::isnan(power)) return NAN;
  power = std::clamp(power, -800.0, 800.0);
  const double doublings = std::rint(power * std::numbers::log2e);
  const double x = (power - doublings * kLogOfTwoHigh) - doublings * kLogOfTwoLow;
  return std::ldexp(1 + x * polynomial(kTerms, x), static_cast<int>(doublings));
}

double log(double value) {
  static constexpr auto kTerms = inverse_odd_numbers<12>();
  if (!std::isfinite(value) || value <= 0) return std::log(value);
  int doublings = 0;
  double fraction = std::frexp(value, &doublings);
  if (fraction < std::numbers::sqrt2 / 2) {
    fraction *= 2;
    --doublings;
  }
  const double s = (fraction - 1) / (fraction + 1);
  return doublings * std::numbers::ln2 + 2 * (s + s * (s * s) * polynomial(kTerms, s * s));
}

double cbrt(double value) {
  if (!std::isfinite(value) || value == 0) return value;
  const double guess = std::copysign(exp(log(std::abs(value)) / 3), value);
  return guess + (value / (guess * guess) - guess) / 3;  // a step of Newton's method
}

}  // namespace kinetok::math
