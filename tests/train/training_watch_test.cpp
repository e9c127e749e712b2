#include "train/training_watch.h"

#include "support/support.h"

namespace kinetok::test {
namespace {

/// The warnings for reports every 100 steps, in which the second of two levels has these perplexities.
std::vector<std::string> collapse_warnings(const WatchOptions& options, const std::vector<double>& perplexities) {
  TrainingWatch watch(options);
  std::vector<std::string> warnings(perplexities.size());
  for (size_t i = 0; i < perplexities.size(); ++i) {
    warnings[i] = watch.observe(
        {{"split", "train"}, {"step", 100 * (i + 1)}, {"perplexity_1", 90}, {"perplexity_2", perplexities[i]}});
  }
  std::erase(warnings, "");
  return warnings;
}

/// The same for readings of the training loss, and the live and the averaged weights' scores.
std::vector<std::string> overfitting_warnings(const std::vector<std::array<double, 3>>& readings) {
  TrainingWatch watch({.score = "error_mm"});
  std::vector<std::string> warnings;
  int step = 0;
  for (const auto& [loss, live, ema] : readings) {
    step += 100;
    warnings.push_back(watch.observe({{"split", "train"}, {"step", step}, {"loss", loss}}));
    warnings.push_back(watch.observe({{"split", "val"}, {"step", step}, {"weights", "live"}, {"error_mm", live}}));
    warnings.push_back(watch.observe({{"split", "val"}, {"step", step}, {"weights", "ema"}, {"error_mm", ema}}));
  }
  std::erase(warnings, "");
  return warnings;
}

TEST(Watch, WarnsOnceForEachSpellOfCollapse) {
  EXPECT_THAT(collapse_warnings({.codes = 256, .vectors = 4096}, {80, 5, 4, 3, 80, 2, 2}),
              testing::ElementsAre(HasSubstr("collapse at step 300: level 2 uses in effect only 4.0 of its 256 codes"),
                                   HasSubstr("collapse at step 700")));
}

TEST(Watch, TakesNoDipWarmUpOrSmallBatchForCollapse) {
  EXPECT_THAT(collapse_warnings({.codes = 256, .vectors = 4096}, {80, 5, 80, 5}), testing::IsEmpty());
  EXPECT_THAT(collapse_warnings({.codes = 256, .vectors = 4096, .warm_up = 200}, {1, 1, 80}), testing::IsEmpty());
  EXPECT_THAT(collapse_warnings({.codes = 8192, .vectors = 128}, {70, 70, 70}), testing::IsEmpty());
}

TEST(Watch, WarnsOnceWhenValidationWorsensWhileTrainingImproves) {
  EXPECT_THAT(
      overfitting_warnings({{5, 30, 20}, {4, 10, 12}, {3, 11, 12}, {2, 13, 12}, {1, 14, 14}}),
      testing::ElementsAre(HasSubstr("overfitting at step 400: since step 200 the training loss has fallen from "
                                     "4 to 2, but the validation error_mm has risen from 10 to 12.")));
}

TEST(Watch, TakesNoPlateauSpikeOrDivergenceForOverfitting) {
  EXPECT_THAT(overfitting_warnings({{4, 10, 10}, {3, 10.3, 15}, {2, 15, 10.4}}), testing::IsEmpty());
  EXPECT_THAT(overfitting_warnings({{4, 10, 10}, {3, 15, 15}, {2, 10, 10}, {1, 15, 15}}), testing::IsEmpty());
  EXPECT_THAT(overfitting_warnings({{4, 10, 10}, {5, 15, 15}, {6, 20, 20}}), testing::IsEmpty());
}

}  // namespace
}  // namespace kinetok::test
