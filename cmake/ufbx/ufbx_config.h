/* ufbx.c reads this first. It then takes our trigonometry, so that an FBX file gives the same tokens on every system.
 */
#include <math.h>

double kinetok_sin(double radians);
double kinetok_cos(double radians);
double kinetok_asin(double sine);
double kinetok_acos(double cosine);
double kinetok_atan2(double y, double x);

#define sin kinetok_sin
#define cos kinetok_cos
#define asin kinetok_asin
#define acos kinetok_acos
#define atan2 kinetok_atan2
