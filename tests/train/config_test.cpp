#include "train/config.h"

#include "support/support.h"

namespace kinetok::test {
namespace {

train::Config configured(const Json& values) {
  train::Config config;
  train::set_keys(config, values);
  return config;
}

TEST(ConfigKeys, AreReadAsPeopleTypeThem) {
  const Scratch folder;
  write_file(folder / "args.json",
             "\xEF\xBB\xBF"
             R"({ // a comment
    "total_iter": 1e5, "warm_up_iter": 1000.0, "lr": "0.01", "depth": null, "max-seq-length": "64", /* another */
    "lr_scheduler": 5, "skip_bad": "True", "up_axis": "Z", "joint_weights": {"*Hand*": "3"} })");
  const train::Config config = configured(train::read_config(folder / "args.json"));
  EXPECT_EQ(config.last_step(), 101'000);
  EXPECT_EQ(std::tuple(config.lr, config.depth, config.max_seq_length, config.skip_bad), std::tuple(0.01, 3, 64, true));
  EXPECT_EQ(config.lr_scheduler, std::vector<int64_t>{5});
  EXPECT_EQ(config.rig.up_axis, "z");
  EXPECT_EQ(config.rig.joint_weights.at("*Hand*"), 3);
  EXPECT_EQ(to_json(configured(to_json(config))), to_json(config));
}

TEST(ConfigKeys, AreFlagsToo) {
  const train::Config config = configured(train::parse_flags(
      {"--code-dim=7", "--lr_scheduler", "10", "20", "--skip_bad", "--joint_weights", "Left Hand=2,Head=4"}));
  EXPECT_EQ(config.code_dim, 7);
  EXPECT_THAT(config.lr_scheduler, testing::ElementsAre(10, 20));
  EXPECT_TRUE(config.skip_bad);
  EXPECT_EQ(config.rig.joint_weights, (JointWeights{{"Head", 4}, {"Left Hand", 2}}));
  EXPECT_THAT(error_of([] { train::parse_flags({"--lr"}); }), HasSubstr("takes one value"));
}

TEST(ConfigKeys, MistakesAreNamed) {
  EXPECT_THAT(error_of([] { configured({{"bach_size", 2}}); }), HasSubstr("did you mean 'batch_size'"));
  EXPECT_THAT(error_of([] { configured({{"depth", 2.5}}); }), HasSubstr("depth: expected a whole number"));
  EXPECT_THAT(error_of([] { configured({{"batch_size", 0}}); }), HasSubstr("batch_size: expected a number from 1"));
  EXPECT_THAT(error_of([] { train::read_config("temporal"); }), HasSubstr("temporal_vertex"));
}

TEST(Schedule, WarmsUpThenStepsOrFollowsACosine) {
  train::Config config =
      configured({{"lr", 1}, {"warm_up_iter", 4}, {"total_iter", 10}, {"lr_scheduler", {3, 5}}, {"gamma", 0.5}});
  std::vector<double> rates;
  for (int step = 1; step <= 10; ++step) rates.push_back(config.learning_rate(step));
  EXPECT_THAT(rates, testing::ElementsAre(0.25, 0.5, 0.75, 1, 1, 1, 1, 0.5, 0.5, 0.25));
  config.lr_schedule = "cosine";
  EXPECT_DOUBLE_EQ(config.learning_rate(10), 0.75);
}

}  // namespace
}  // namespace kinetok::test
