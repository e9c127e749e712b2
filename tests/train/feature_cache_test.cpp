#include <sys/resource.h>

#include <csignal>

#include "files/model_paths.h"
#include "support/training_process.h"

namespace kinetok::test {
namespace {

class FeatureCaching : public TrainingProcess {
 protected:
  /// The log of a run that only fills the cache.
  std::string prepare(Words more = {}) const {
    more.emplace_back("--prepare_only");
    const Outcome outcome = run(command("prepared", more));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.err;
  }

  std::vector<fs::path> cached(std::string_view extension) const {
    std::vector<fs::path> paths;
    std::error_code ignored;
    for (fs::recursive_directory_iterator entry(folder / "cache", ignored), end; entry != end;
         entry.increment(ignored)) {
      if (entry->path().extension() == extension) paths.push_back(entry->path());
    }
    return paths;
  }

  void copy_clips(int copies) const {
    for (int i = 0; i < copies; ++i) fs::copy_file(clips / "clip6.bvh", clips / concat("copy", i, ".bvh"));
  }

  /// Trains with the cache as it is, and with an empty one.
  void expect_the_model_of_an_empty_cache() const {
    train("cached", {"--total_iter=4"});
    train("fresh", {"--total_iter=4", "--cache_dir", folder / "other_cache"});
    EXPECT_TRUE(last_bytes("cached") == last_bytes("fresh"));
  }
};

TEST_F(FeatureCaching, ClipsThatWerePreparedAreNotReadAgain) {
  EXPECT_THAT(prepare(), HasSubstr("read 8 clips, and found 0"));
  EXPECT_FALSE(fs::exists(folder / "prepared"));
  EXPECT_THAT(run(command("a", {"--total_iter=2", "--lr=0.1"})).err, HasSubstr("read 0 clips, and found 8"));
  expect_the_model_of_an_empty_cache();
}

TEST_F(FeatureCaching, AChangedClipCostsOneClipAndItsOldFeaturesGo) {
  prepare();
  const size_t shards = cached(".shard").size();
  write_clip(clips / "clip2.bvh", made_clip(Activity::kWalk, 20, 57));
  EXPECT_THAT(prepare(), HasSubstr("read 1 clip, and found 7"));
  EXPECT_EQ(cached(".shard").size(), shards);
  write_clip(clips / "new.bvh", made_clip(Activity::kWalk, 21, 40));
  EXPECT_THAT(prepare(), HasSubstr("read 1 clip, and found 8"));
}

TEST_F(FeatureCaching, OtherSettingsGiveOtherFeatures) {
  prepare();
  EXPECT_THAT(prepare({"--fps=15"}), HasSubstr("read 8 clips"));
  EXPECT_THAT(prepare(), HasSubstr("read 0 clips"));
}

TEST_F(FeatureCaching, TheFeaturesOfDataThatIsGoneAreCleared) {
  prepare();
  const size_t shards = cached(".shard").size();
  fs::rename(clips, folder / "moved");
  prepare({"--data_root", folder / "moved"});
  EXPECT_EQ(cached(".shard").size(), shards);
}

TEST_F(FeatureCaching, ProcessesShareTheShards) {
  copy_clips(60);
  Process first(command("a", {"--prepare_only"}));
  Process second(command("b", {"--prepare_only", "--threads=2"}));
  EXPECT_EQ(first.wait().status, 0);
  EXPECT_EQ(second.wait().status, 0);
  EXPECT_EQ(cached(".shard").size(), 68);
  EXPECT_THAT(prepare(), HasSubstr("read 0 clips, and found 68"));
  expect_the_model_of_an_empty_cache();
}

TEST_F(FeatureCaching, AKilledRunLeavesNoBadShard) {
  copy_clips(200);
  Process process(command("a"));
  await(process, [&] { return !cached(".shard").empty(); });
  kill(process.pid(), SIGKILL);
  process.wait();
  expect_the_model_of_an_empty_cache();
  EXPECT_THAT(cached(".lock"), testing::IsEmpty());
}

TEST_F(FeatureCaching, ADamagedShardIsMadeAgain) {
  prepare();
  const fs::path shard = cached(".shard").front();
  fs::resize_file(shard, fs::file_size(shard) / 2);
  EXPECT_THAT(prepare(), HasSubstr("read 1 clip, and found 7"));
  expect_the_model_of_an_empty_cache();
}

TEST_F(FeatureCaching, AFullDiskIsAnErrorThatNamesTheCache) {
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{4096, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  Process process(command("a"));
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  const Outcome outcome = process.wait();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr((folder / "cache").string()), HasSubstr("--cache_dir")));
  expect_the_model_of_an_empty_cache();
}

TEST_F(FeatureCaching, AWeightThatMatchesNoClipIsRefused) {
  const Outcome outcome = run(command("a", {"--source_weights", "hands/*=8"}));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("'hands/*' matches no training clip"));
}

using ValidationSample = TrainingProcess;

TEST_F(ValidationSample, IsTheSameForEverySeedAndNumberOfRanks) {
  for (int i = 0; i < 6; ++i) write_clip(folder / "val" / concat(i, ".bvh"), made_clip(Activity::kWalk, 30 + i, 60));
  train("first", {"--total_iter=2"});
  const auto error_of = [&](const std::string& name, Words more) {
    more.insert(more.end(), {"--resume_pth", folder / "first" / kLastCheckpoint, "--total_iter=1", "--lr=1e-12",
                             "--codebook_decay=0.9999999", "--dead_code_ratio=0"});
    train(name, more);
    return metric(name, "val", "error_mm").front();
  };
  const double sampled = error_of("sampled", {"--val_frames=100"});
  EXPECT_NEAR(error_of("ranks", {"--val_frames=100", "--seed=5", "--nproc=2"}), sampled, 1e-3 * sampled);
  EXPECT_GT(std::abs(error_of("all", {}) - sampled), 1e-2 * sampled);
}

TEST_F(ValidationSample, IsNotAwaitedByASignalAndIsMadeUpForAfterwards) {
  for (int i = 0; i < 12; ++i) write_clip(folder / "val" / concat(i, ".bvh"), made_clip(Activity::kWalk, i, 900 + i));
  const Words flags{"--total_iter=10", "--val_frames=1000000"};
  train("whole", flags);
  Process process(command("stopped", flags));
  await_training(process);  // the only line of its kind comes just before the only validation
  kill(process.pid(), SIGTERM);
  if (process.wait().out.find("stopped and saved at step 10") != std::string::npos) {
    EXPECT_THAT(metric("stopped", "val", "error_mm"), testing::IsEmpty());
  }
  train("stopped", {"--resume", flags[0], flags[1]});
  EXPECT_TRUE(last_bytes("stopped") == last_bytes("whole"));
}

}  // namespace
}  // namespace kinetok::test
