#include "base/portable_math.h"

#include <numbers>

#include "support/support.h"

namespace kinetok::test {
namespace {

TEST(PortableMath, AgreesWithTheCLibrary) {
  const Array<float> values = random_array({2000, 2}, 7);
  for (int64_t i = 0; i < values.rows(); ++i) {
    const double a = values.row(i)[0];
    const double b = values.row(i)[1];
    EXPECT_NEAR(math::sin(100 * a), std::sin(100 * a), 1e-14);
    EXPECT_NEAR(math::cos(100 * a), std::cos(100 * a), 1e-14);
    EXPECT_NEAR(math::atan2(a, b), std::atan2(a, b), 1e-14);
    EXPECT_NEAR(math::asin(a), std::asin(a), 1e-14);
    EXPECT_NEAR(math::acos(a), std::acos(a), 1e-14);
    EXPECT_NEAR(math::exp(50 * a) / std::exp(50 * a), 1, 1e-14);
    EXPECT_NEAR(math::log(std::exp(50 * a)), 50 * a, 1e-13);
    EXPECT_NEAR(math::cbrt(1000 * a), std::cbrt(1000 * a), 1e-13);
  }
}

TEST(PortableMath, KeepsTheExactCases) {
  EXPECT_EQ(math::sin(0), 0);
  EXPECT_EQ(math::cos(0), 1);
  EXPECT_EQ(math::atan2(0, 0), 0);
  EXPECT_EQ(math::atan2(0, -1), std::numbers::pi);
  EXPECT_EQ(math::acos(1), 0);
  EXPECT_EQ(math::exp(0), 1);
  EXPECT_EQ(math::log(1), 0);
  EXPECT_TRUE(std::isnan(math::sin(HUGE_VAL)));
}

}  // namespace
}  // namespace kinetok::test
