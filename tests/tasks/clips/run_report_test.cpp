#include "files/model_paths.h"
#include "support/report_support.h"
#include "support/training_process.h"

namespace kinetok::test {
namespace {

using RunReports = TrainingProcess;

TEST_F(RunReports, ShowTheHeldOutClipsAndTheCurves) {
  write_clip(folder / "val/clip3.bvh", made_clip(Activity::kWalk, 8, 21));  // as a training clip is named
  train("run");
  const Json contents = report_contents(folder / "run/report.html");
  std::vector<int64_t> frames;
  for (const Json& clip : contents["gallery"]["clips"]) frames.push_back(clip["frames"]);
  EXPECT_THAT(frames, testing::UnorderedElementsAre(50, 21));
  EXPECT_EQ(contents["training"]["charts"]["loss"]["training"][3], Json({40, metric("run", "train", "loss")[3]}));
  EXPECT_EQ(contents["training"]["warnings"], Json::array());

  train("own", {"--val_root", "null"});
  const auto name = report_contents(folder / "own/report.html")["gallery"]["clips"][0]["name"].get<std::string>();
  EXPECT_THAT(read_text(folder / "own/run.log"), HasSubstr(concat("held out for validation: ", name, "\n")));
}

TEST_F(RunReports, AndCheckpointsHoldNoPathAndOnlyThePageThatSaysSoHoldsClips) {
  train("run");
  for (const char* name : {"report.html", "report_with_clips.html", kBestCheckpoint, kLastCheckpoint})
    EXPECT_EQ(read_text(folder / "run" / name).find(folder.path().string()), std::string::npos) << name;
  EXPECT_FALSE(report_contents(folder / "run/report.html")["gallery"]["clips"][0].contains("playback"));
  EXPECT_TRUE(report_contents(folder / "run/report_with_clips.html")["gallery"]["clips"][0].contains("playback"));
}

TEST_F(RunReports, AModelLocksFeetIfThatValidatedBetterUnlessTheKeySays) {
  train("chosen", {"--arch", "strided", "--fit_windows", "50"});
  const Json chosen = last("chosen").description;
  const double ratio = chosen["validation"][chosen["weights"].get<std::string>()].at("foot_lock_ratio");
  EXPECT_EQ(chosen.value("foot_lock", false), ratio < 1);
  train("given", {"--arch", "strided", "--fit_windows", "50", "--foot_lock", ratio < 1 ? "false" : "true"});
  EXPECT_EQ(last("given").description.value("foot_lock", false), ratio >= 1);
}

TEST_F(RunReports, NeverReplaceAUsersFileNorFailAResumedRun) {
  write_file(folder / "run/report.html", "my notes");
  const Outcome refused = run(command("run"));
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("report.html"));
  const Outcome outcome = run(command("run", {"--resume"}));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("the run is complete, but has no report"), HasSubstr("report.html")));
  EXPECT_THAT(outcome.out, HasSubstr("trained for 40 steps"));
  EXPECT_EQ(read_text(folder / "run/report.html"), "my notes");
}

TEST_F(RunReports, WarnOfACollapsedCodebook) {
  write_clip(folder / "still/clip.npy", {Array<float>({200, 4})});
  const Outcome outcome = run(command("run", {"--data_root", folder / "still", "--val_root", "null", "--depth", "1",
                                              "--dead_code_ratio", "0", "--max_seq_length", "180"}));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("warning: codebook collapse at step 20: level 1"));
  EXPECT_EQ(report_contents(folder / "run/report.html")["training"]["warnings"].size(), 1);
}

TEST_F(RunReports, TensorBoardReadsEachStepOnceAfterAResume) {
  if (run_tool({"python3", "-c", "import tensorboard"}).status != 0) GTEST_SKIP() << "python3 has no tensorboard";
  train("run", {"--total_iter", "20"});
  const std::string at_20 = last_bytes("run");
  train("run", {"--resume", "--total_iter", "40"});
  write_file(folder / "run" / kLastCheckpoint, at_20);  // as if it had been killed before it saved
  train("run", {"--resume", "--lr", "1e-3"});

  const Outcome outcome = run_tool({"python3", fixture("train/read_events.py"), folder / "run"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const Json scalars = parse_json(outcome.out);
  Json expected;
  for (const double loss : metric("run", "train", "loss"))
    expected.push_back({10 * (expected.size() + 1), static_cast<float>(loss)});
  EXPECT_EQ(scalars.at("train/loss"), expected);
  EXPECT_EQ(scalars.at("perplexity/level_2").size(), 4);
  EXPECT_EQ(scalars.at("val_ema/error_mm").back(),
            Json({40, static_cast<float>(metric("run", "val", "error_mm").back())}));
}

}  // namespace
}  // namespace kinetok::test
