// The functions that ufbx_config.h declares.
#include "base/portable_math.h"

extern "C" {
double kinetok_sin(double radians) { return kinetok::math::sin(radians); }
double kinetok_cos(double radians) { return kinetok::math::cos(radians); }
double kinetok_asin(double sine) { return kinetok::math::asin(sine); }
double kinetok_acos(double cosine) { return kinetok::math::acos(cosine); }
double kinetok_atan2(double y, double x) { return kinetok::math::atan2(y, x); }
}
