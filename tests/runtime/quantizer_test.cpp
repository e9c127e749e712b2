#include "runtime/quantizer.h"

#include "support/support.h"

namespace kinetok::test {
namespace {

/// Six levels over 5 columns: whole, narrow with gains, or digits.
Quantizer made_quantizer(const std::string& kind) {
  Quantizer quantizer{.width = 5};
  for (int index = 0; index < 6; ++index) {
    Level& level = quantizer.levels.emplace_back();
    if (kind != "whole") level.columns = {index % 5, (index + 1) % 5, (index + 3) % 5};
    if (kind == "digits") {
      level.scale = 0.7F / static_cast<float>(index + 1);
      for (const int32_t weight : {1, 3, 9}) level.digits.push_back({{-0.5, 0.5}, {-1, 0, 1}, weight});
      continue;
    }
    level.codes = random_array({9, kind == "whole" ? 5 : 3}, index, 0.6F);
    level.distances = kernels::pack_codebook(level.codes.data(), 9, level.codes.row_size());
    for (int id = 0; kind == "narrow" && id < 9; ++id) level.gains.push_back(0.7F + 0.05F * static_cast<float>(id));
  }
  return quantizer;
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

}  // namespace
}  // namespace kinetok::test
