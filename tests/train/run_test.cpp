#include <sys/resource.h>

#include <csignal>

#include "base/random.h"
#include "files/model_paths.h"
#include "parsers/npy.h"
#include "support/training_process.h"

namespace kinetok::test {
namespace {

using Runs = TrainingProcess;

TEST_F(Runs, LeaveAFolderThatExportsAndIsNotOverwritten) {
  train("run", {"--val_root", "null"});
  EXPECT_THAT(read_text(folder / "run/run.log"),
              AllOf(HasSubstr("unit_mm 10 (detected"), HasSubstr("held out for validation: clip")));
  EXPECT_EQ(parse_json(read_text(folder / "run/args.json"))["code_dim"], 32);
  EXPECT_THAT(metric("run", "train", "step"), testing::ElementsAre(10, 20, 30, 40));

  const Json best = parse_json(run({"inspect", folder / "run", "--json"}).out);
  EXPECT_EQ(best["validation"][best["weights"]]["error_mm"], std::ranges::min(metric("run", "val", "error_mm")));
  EXPECT_THAT(run({"export", folder / "run", "-o", folder / "model.safetensors"}).out,
              HasSubstr(best["model_hash"].get<std::string>()));
  EXPECT_THAT(read_text(folder / "model.safetensors"), testing::Not(HasSubstr(folder.path().string())));

  const Outcome again = run(command("run"));
  EXPECT_EQ(again.status, 1);
  EXPECT_THAT(again.err, HasSubstr("already holds a run"));

  train("tuned", {"--resume_pth", folder / "model.safetensors", "--lr", "1e-4"});
  EXPECT_LT(metric("tuned", "train", "loss").front(), metric("run", "train", "loss").front());
}

TEST_F(Runs, TrainOnOneArrayOfPoints) {
  write_file(folder / "points.npy", npy_bytes(random_array({50, 4, 3}, 1)));
  train("run", {"--data_root", folder / "points.npy", "--val_root", "null"});
  EXPECT_THAT(read_text(folder / "run/run.log"), HasSubstr("45 frames to train on, 5 to validate on"));
  run({"encode", "-m", folder / "run", folder / "points.npy", "-o", folder / "points.ktk"});
  run({"decode", "-m", folder / "run", folder / "points.ktk", "-o", folder / "out.npy"});
  EXPECT_EQ(parse_npy(read_text(folder / "out.npy")).shape, Shape({50, 4, 3}));
}

TEST_F(Runs, TwoAndThreeRanksFollowOne) {
  for (const int ranks : {1, 2, 3}) {
    train(concat("on", ranks),
          {"--nproc", concat(ranks), "--batch_size", concat(24 / ranks), "--total_iter", "8", "--print_iter", "1"});
  }
  const ModelFile alone = last("on1");
  for (const char* name : {"on2", "on3"}) {
    EXPECT_THAT(metric(name, "train", "loss"),
                testing::Pointwise(testing::DoubleNear(1e-5), metric("on1", "train", "loss")));
    expect_close(nn::view_state(last(name).tensors, "ema."), nn::view_state(alone.tensors, "ema."), 1e-3);
  }
  // And a run changes its number of ranks on the way.
  train("on1", {"--resume", "--batch_size", "24", "--total_iter", "12", "--print_iter", "1"});
  train("on3", {"--resume", "--batch_size", "12", "--total_iter", "12", "--print_iter", "1", "--nproc", "2"});
  EXPECT_THAT(metric("on3", "train", "loss"),
              testing::Pointwise(testing::DoubleNear(1e-5), metric("on1", "train", "loss")));
}

class Killed : public TrainingProcess, public testing::WithParamInterface<int> {};

TEST_P(Killed, TwentyTimesARunEndsAsIfItNeverWas) {
  const Words flags{"--nproc", concat(GetParam()), "--total_iter", "300",     "--save_iter",
                    "2",       "--eval_iter",      "10",           "--resume"};
  train("whole", flags);
  const auto saving = [&] {
    std::error_code ignored;
    return std::ranges::any_of(fs::directory_iterator(folder / "killed", ignored),
                               [](const auto& entry) { return entry.path().filename().string().starts_with(".net_"); });
  };
  int during_saves = 0;
  for (uint64_t kills = 0; kills < 20; ++kills) {
    Process process(command("killed", flags));
    // The first kill comes before there is a checkpoint, and each later one soon after the run has got further.
    const fs::path watched = folder / "killed" / (kills == 0 ? "run.log" : kLastCheckpoint);
    const std::string before = read_text(watched);
    await(process, [&] { return read_text(watched) != before; });
    std::this_thread::sleep_for(std::chrono::microseconds(random_bits({kills}) % 20'000));
    if (kills % 2 == 1) await(process, saving);
    kill(-process.pid(), SIGKILL);
    ASSERT_EQ(process.wait().status, 128 + SIGKILL) << process.log();
    ASSERT_TRUE(all_end(process.pid()));
    during_saves += saving() ? 1 : 0;
  }
  EXPECT_GT(during_saves, 0);
  EXPECT_GT(last("killed").description["step"], 0);
  train("killed", flags);
  EXPECT_TRUE(last_bytes("killed") == last_bytes("whole"));
  EXPECT_TRUE(read_text(folder / "killed" / kBestCheckpoint) == read_text(folder / "whole" / kBestCheckpoint));
  EXPECT_EQ(metric("killed", "val", "error_mm"), metric("whole", "val", "error_mm"));
  EXPECT_FALSE(saving());
}

INSTANTIATE_TEST_SUITE_P(Ranks, Killed, testing::Values(1, 2), testing::PrintToStringParamName());

TEST_F(Runs, ASignalToOneRankOrToAllSavesAndStops) {
  const Words flags{"--nproc", "2", "--total_iter", "1e6", "--eval_iter", "1e6", "--resume"};
  int64_t step = 0;
  for (const int target : {0, 1, 2}) {
    Process process(command("run", flags));
    await_training(process);
    const std::array<pid_t, 3> targets{process.pid(), members(process.pid()).back(), -process.pid()};
    kill(targets[target], target == 2 ? SIGINT : SIGTERM);
    const Outcome outcome = process.wait();
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_GT(last("run").description["step"], step);
    step = last("run").description["step"];
    EXPECT_THAT(outcome.out, HasSubstr(concat("saved at step ", step)));
  }
}

TEST_F(Runs, ADeadOrHungRankEndsTheOthers) {
  for (const int signal : {SIGKILL, SIGSTOP}) {
    Process process(command(concat("run", signal), {"--nproc", "2", "--total_iter", "1e6", "--dist_timeout", "8"}));
    await_training(process);
    kill(members(process.pid()).back(), signal);
    const Outcome outcome = process.wait();
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("lost another rank"));
    EXPECT_TRUE(all_end(process.pid()));
  }
}

TEST_F(Runs, NoRankOutlivesItsLauncher) {
  Process process(command("run", {"--nproc", "2", "--total_iter", "1e6"}));
  await_training(process);
  EXPECT_EQ(members(process.pid()).size(), 3);
  kill(process.pid(), SIGKILL);
  EXPECT_TRUE(all_end(process.pid()));
}

TEST_F(Runs, ResumeNamesAChangedModelOrDataSet) {
  train("run");
  const auto refusal = [&](const Words& more) {
    const Outcome outcome = run(command("run", more));
    EXPECT_EQ(outcome.status, 1);
    return outcome.err;
  };
  EXPECT_THAT(refusal({"--resume", "--depth", "3"}), HasSubstr("depth was 2 and is now 3"));
  write_clip(clips / "clip2.bvh", made_clip(Activity::kRun, 99, 40));
  fs::rename(clips / "clip5.bvh", clips / "other.bvh");
  EXPECT_THAT(refusal({"--resume"}), HasSubstr("clip2.bvh has changed; clip5.bvh is gone; other.bvh is new"));
  EXPECT_EQ(parse_json(read_text(folder / "run/args.json"))["depth"], 2);
}

TEST_F(Runs, AFailedWriteLeavesTheLastCheckpointWhole) {
  train("run");
  train("run", {"--resume"});  // builds the feature cache that a resumed run uses
  const std::string before = last_bytes("run");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{before.size() / 2, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &tight);
  Process process(command("run", {"--resume", "--total_iter", "60"}));
  setrlimit(RLIMIT_FSIZE, &usual);
  const Outcome outcome = process.wait();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr(".safetensors: cannot write"));
  EXPECT_TRUE(last_bytes("run") == before);
}

TEST_F(Runs, DivergenceStopsWithItsCause) {
  const Outcome outcome = run(command("run", {"--lr", "1e20"}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("the loss was not finite"), HasSubstr("Lower lr")));
}

TEST_F(Runs, WithoutAGpuCudaIsRefused) {
  EXPECT_THAT(run(command("run", {"--device", "cuda"}), {"CUDA_VISIBLE_DEVICES="}).err, HasSubstr("--device cuda: "));
}

TEST_F(Runs, AFailureToJoinNamesTheTimeLimitOnlyIfThatRanOut) {
  const std::string store = "KINETOK_STORE_FILE=" + (folder / "store").string();
  const Outcome alone = run(command("run", {"--dist_timeout", "1"}), {"RANK=0", "WORLD_SIZE=2", store});
  EXPECT_THAT(alone.err, HasSubstr("could not join the others after waiting 1 s (dist_timeout): rank 1 never came"));
  const Outcome broken = run(command("run", {"--nproc", "2"}), {"GLOO_SOCKET_IFNAME=no_such_wire"});
  EXPECT_THAT(broken.err, AllOf(HasSubstr("could not join the others: "), HasSubstr("no_such_wire")));
}

TEST_F(Runs, TheDemoRoundTripsAClip) {
  const Outcome outcome =
      run({"demo", "--out_dir", folder / "demo", "--total_iter", "5", "--warm_up_iter", "0", "--threads", "1"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, testing::StartsWith("With no training, by the shipped model"));
  EXPECT_EQ(read_clip(folder / "demo/unseen_on_a_character.glb").values.rows(), 300);
  EXPECT_THAT(outcome.out, HasSubstr("global_mean (mm)"));
  EXPECT_THAT(outcome.out, HasSubstr(concat("open ", folder / "demo/run/report_with_clips.html")));
  EXPECT_THAT(outcome.out, HasSubstr("unseen.bvh -> 50 tokens"));
  EXPECT_EQ(read_clip(folder / "demo/unseen_decoded.bvh").values.shape(),
            read_clip(folder / "demo/unseen.bvh").values.shape());
}

}  // namespace
}  // namespace kinetok::test
