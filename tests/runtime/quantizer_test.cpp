#include "runtime/quantizer.h"

#include "runtime/table_beam.h"
#include "support/support.h"

namespace kinetok::test {
namespace {

/// Six levels over 5 columns: whole, narrow with gains, or digits.
Quantizer made_quantizer(const std::string& kind) {
  std::vector<Level> levels(6);
  for (int index = 0; index < 6; ++index) {
    Level& level = levels[index];
    if (kind != "whole") level.columns = {index % 5, (index + 1) % 5, (index + 3) % 5};
    if (kind == "digits") {
      level.scale = 0.7F / static_cast<float>(index + 1);
      for (const int32_t weight : {1, 3, 9}) level.digits.push_back({{-0.5, 0.5}, {-1, 0, 1}, weight});
      continue;
    }
    level.codes = random_array({9, kind == "whole" ? 5 : 3}, index, 0.6F);
    for (int id = 0; kind == "narrow" && id < 9; ++id) level.gains.push_back(0.7F + 0.05F * static_cast<float>(id));
  }
  return {5, levels};
}

TEST(Beam, IsNeverWorseThanGreedyAndMostlyBetter) {
  constexpr int64_t kRows = 200;
  const Array<float> latents = random_array({kRows, 5}, 77);
  for (const char* kind : {"whole", "narrow", "digits"}) {
    const Quantizer quantizer = made_quantizer(kind);
    const auto distances = [&](int64_t beam) {
      Array<float> residuals = latents;
      Array<float> decoded(latents.shape());
      Tokens ids({kRows, 6});
      quantizer.search(residuals.data(), kRows, 6, beam, ids.data());
      quantizer.decode(ids.data(), kRows, 6, decoded.data());
      std::vector<double> squares(kRows);
      for (int64_t i = 0; i < latents.size(); ++i) squares[i / 5] += std::pow(latents.data()[i] - decoded.data()[i], 2);
      return squares;
    };
    const std::vector<double> greedy = distances(1);
    for (const int64_t beam : {2, 16}) {
      const std::vector<double> searched = distances(beam);
      int better = 0;
      for (int64_t row = 0; row < kRows; ++row) {
        EXPECT_LE(searched[row], greedy[row] + 1e-6) << kind;
        better += searched[row] < greedy[row] - 1e-6 ? 1 : 0;
      }
      EXPECT_GT(better, beam == 2 ? 10 : 60) << kind;
    }
  }
}

TEST(Beam, ByTablesFindsWhatScoringEachPathFinds) {
  constexpr int64_t kRows = 101;
  constexpr int64_t kWidth = 48;
  std::vector<Level> whole;
  std::vector<Level> by_columns;
  for (int index = 0; index < 6; ++index) {
    Level level{.codes = random_array({32, kWidth}, index, 0.3F)};
    std::ranges::copy(level.codes.row(2), level.codes.row(5).begin());  // a tie, which the tables cannot settle
    whole.push_back(level);
    for (int32_t column = 0; column < kWidth; ++column) level.columns.push_back(column);
    by_columns.push_back(level);
  }
  const Quantizer tabled(kWidth, whole);
  const Quantizer direct(kWidth, by_columns);
  ASSERT_TRUE(TableBeam::suits(tabled));
  ASSERT_FALSE(TableBeam::suits(direct));
  for (const int64_t levels : {1, 6}) {
    const auto distances = [&](const Quantizer& quantizer, int64_t beam, int64_t chunk) {
      Array<float> residuals = random_array({kRows, kWidth}, 78);
      Tokens ids({kRows, levels});
      for (int64_t row = 0; row < kRows; row += chunk)
        quantizer.search(residuals.row(row).data(), chunk, levels, beam, ids.row(row).data());
      std::vector<double> squares(kRows);
      for (int64_t row = 0; row < kRows; ++row) squares[row] = squared_length(residuals.row(row).data(), kWidth);
      return squares;
    };
    for (const int64_t beam : {2, 4, 50}) {
      const std::vector<double> found = distances(tabled, beam, kRows);
      EXPECT_THAT(found, testing::Pointwise(testing::DoubleNear(1e-4), distances(direct, beam, kRows)));
      EXPECT_THAT(found, testing::Pointwise(testing::Le(), distances(tabled, 1, kRows)));
      EXPECT_EQ(found, distances(tabled, beam, 1));
    }
  }
}

}  // namespace
}  // namespace kinetok::test
