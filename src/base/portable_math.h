#pragma once

/// Elementary functions that give the same bits on every system, which those of the C library do not. Whatever decides
/// a token uses these. They are built from exactly rounded operations, and are within a few units of the last place.
namespace kinetok::math {

struct SineAndCosine {
  double sine;
  double cosine;
};

SineAndCosine sin_cos(double radians);
inline double sin(double radians) { return sin_cos(radians).sine; }
inline double cos(double radians) { return sin_cos(radians).cosine; }
double atan2(double y, double x);
double asin(double sine);
double acos(double cosine);
double exp(double power);
double log(double value);
double cbrt(double value);

}  // namespace kinetok::math
