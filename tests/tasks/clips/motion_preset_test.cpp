#include "base/random.h"
#include "files/model_paths.h"
#include "kinetok/codec/codec.h"
#include "support/training_process.h"

namespace kinetok::test {
namespace {

class MotionPreset : public TrainingProcess {
 protected:
  /// With no config, so that the data chooses the preset.
  void train_preset(const std::string& name, const Words& more = {}) const {
    Words words{"train",
                "--data_root",
                clips,
                "--val_root",
                folder / "val",
                "--out_dir",
                folder / name,
                "--depth=16",
                "--code_dim=32",
                "--hidden_width=24",
                "--output_emb_width=48",
                "--fit_windows=600",
                "--warm_up_iter=0",
                "--lr_schedule=steps",
                "--threads=1"};
    words.insert(words.end(), more.begin(), more.end());
    const Outcome outcome = run(words);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }
  Json evaluation(const std::string& name, const Words& more = {}) const {
    Words words{"eval", "-m", folder / name, folder / "val", "--json"};
    words.insert(words.end(), more.begin(), more.end());
    return parse_json(run(words).out);
  }
};

TEST_F(MotionPreset, StreamsWithinItsLatencyAndServesEveryRate) {
  train_preset("a", {"--total_iter=10"});
  const ModelInfo info = Model::load(folder / "a").info();
  EXPECT_EQ(info.arch, "strided");
  EXPECT_LE(static_cast<double>(info.latency_frames + 1) / 30, 0.6);
  const Json result = evaluation("a");
  const Json& curve = result["curve"];
  EXPECT_LT(curve.back()["local_mean"].get<double>(), 0.6 * curve.front()["local_mean"].get<double>());
  EXPECT_EQ(curve.back()["local_mean"], result["tokens"]["local_mean"]);
  EXPECT_LT(result["tokens"]["global_mean"], result["tokens"]["global_p99"]);
  EXPECT_LE(evaluation("a", {"--max_error", "3"})["ktk"]["shell_max"], 3);
}

TEST_F(MotionPreset, OverlapHidesTheSeamsAndCostsHalfAStep) {
  train_preset("with", {"--total_iter=1"});
  train_preset("without", {"--total_iter=1", "--overlap=0"});
  EXPECT_EQ(Model::load(folder / "with").info().latency_frames, 17);
  EXPECT_EQ(Model::load(folder / "without").info().latency_frames, 11);
  EXPECT_EQ(last("without").version, 1);
  const auto seam = [&](const char* name) { return evaluation(name, {"--levels=4"})["tokens"]["seam"].get<double>(); };
  EXPECT_LT(seam("with"), 0.6 * seam("without"));
}

TEST_F(MotionPreset, OverlapKeepsTheEndsOfALoneShortClip) {
  fs::remove_all(clips);
  fs::create_directory(clips);
  fs::copy(folder / "val/clip.bvh", clips);
  const auto degrees = [&](const char* name, const char* overlap) {
    train_preset(name, {"--total_iter=1", "--lr=1e-6", overlap});
    return evaluation(name, {"--no_foot_lock"})["tokens"]["rotation_degrees"].get<double>();
  };
  EXPECT_LT(degrees("with", "--overlap=1"), 1.5 * degrees("without", "--overlap=0"));
}

TEST_F(MotionPreset, ARunOfTheFirstReleaseKeepsItsPreset) {
  const fs::path old = fixture("released/v1/skeleton");
  Words words{"train",           "--config=motion",  "--output_emb_width=8", "--depth=3",      "--code_dim=16",
              "--stride=4",      "--hidden_width=8", "--decoder_blocks=1",   "--code_width=4", "--unit_mm=10",
              "--total_iter=22", "--data_root",      old / "clip.bvh",       "--out_dir"};
  fs::create_directory(folder / "old");
  for (const char* name : {"args.json", kLastCheckpoint}) fs::copy(old / name, folder / "old" / name);
  for (const Words& rest : {Words{folder / "old", "--resume"}, Words{folder / "old", "--resume", "--total_iter=24"},
                            Words{folder / "new", "--resume_pth", old / "model.safetensors"}}) {
    Words all = words;
    all.insert(all.end(), rest.begin(), rest.end());
    const Outcome outcome = run(all);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(Model::load(rest[0]).info().latency_frames, 3);
  }
}

TEST_F(MotionPreset, ResumesExactlyAndTrainsAlikeOnTwoRanks) {
  train_preset("whole", {"--total_iter=8", "--batch_size=4"});
  train_preset("parts", {"--total_iter=4", "--batch_size=4"});
  train_preset("parts", {"--total_iter=8", "--batch_size=4", "--resume"});
  EXPECT_EQ(last("parts").tensors, last("whole").tensors);
  train_preset("ranks", {"--total_iter=8", "--batch_size=2", "--nproc", "2"});
  EXPECT_NEAR(metric("ranks", "train", "loss").back() / metric("whole", "train", "loss").back(), 1, 1e-3);
}

TEST_F(MotionPreset, FitsWideNarrowAndConstantArrays) {
  for (const auto& [width, size] : {std::pair<int64_t, float>{3000, 1}, {1, 1}, {4, 0}}) {
    for (const char* split : {"clips", "val"}) {
      fs::remove_all(folder / split);
      Array<float> wave({split[0] == 'v' ? 30 : 200, width});
      for (int64_t i = 0; i < wave.size(); ++i) {
        const int64_t t = i / width;
        wave.data()[i] = size * std::sin(0.11F * static_cast<float>(t) + static_cast<float>(i % width));
      }
      write_clip(folder / split / "wave.npy", {wave});
    }
    train_preset(concat(width), {"--total_iter=2", "--batch_size=2", "--decoder_blocks=0"});
    EXPECT_LT(evaluation(concat(width))["tokens"]["value_mean"], 0.1) << width;
  }
}

/// A made clip whose left hand has three fingers of two joints. Each curls at its own pace, by up to 40 degrees.
Clip with_fingers(uint64_t seed) {
  const Clip body = made_clip(static_cast<Activity>(seed % 4), seed, 120);
  Clip clip{Array<float>({120, body.values.row_size() + 6}), body.frame_time, body.skeleton()};
  const auto hand =
      static_cast<int>(std::ranges::find(body.skeleton(), "LeftHand", &Joint::name) - body.skeleton().begin());
  for (Joint& joint : clip.skeleton()) joint.parent += joint.parent > hand ? 6 : 0;
  for (int i = 0; i < 6; ++i) {
    clip.skeleton().insert(clip.skeleton().begin() + hand + 1 + i,
                           {concat("Finger", i), i % 2 == 0 ? hand : hand + i, {0, -3, 0}, {Channel::kXRotation}});
  }
  const int64_t before = channel_count(Skeleton(body.skeleton().begin(), body.skeleton().begin() + hand + 1));
  for (int64_t t = 0; t < 120; ++t) {
    auto out = std::ranges::copy(body.values.row(t).first(before), clip.values.row(t).begin()).out;
    for (uint64_t i = 0; i < 6; ++i) {
      const float pace = 0.1F + 0.2F * random_unit({seed, i / 2});
      *out++ = 40 * std::sin(pace * static_cast<float>(t + 1000));
    }
    std::ranges::copy(body.values.row(t).subspan(before), out);
  }
  return clip;
}

TEST_F(MotionPreset, FingersSurviveAsAPart) {
  for (int i = 0; i < 7; ++i) write_clip(clips / concat("clip", i, ".bvh"), with_fingers(i));
  const Clip clip = with_fingers(20);
  write_clip(folder / "val/clip.bvh", clip);
  const auto finger_degrees = [&](const std::string& name, const Words& flags) {
    train_preset(name, flags);
    const Codec codec = Codec::open(folder / name);
    codec.decode(codec.encode(folder / "val/clip.bvh"), folder / "out.bvh");
    const Clip decoded = read_clip(folder / "out.bvh");
    const auto first = std::ranges::find(clip.skeleton(), "Finger0", &Joint::name);
    const int64_t column = channel_count(Skeleton(clip.skeleton().begin(), first));
    double sum = 0;
    for (int64_t t = 0; t < 120; ++t) {
      for (int64_t c = column; c < column + 6; ++c) sum += std::abs(decoded.values.row(t)[c] - clip.values.row(t)[c]);
    }
    return sum / (120 * 6);
  };
  EXPECT_GT(finger_degrees("shared", {"--total_iter=5", "--depth=22", "--hand_parts=false"}), 15);
  EXPECT_LT(finger_degrees("default", {"--total_iter=5", "--depth=22"}), 5);
  EXPECT_LT(finger_degrees("own", {"--total_iter=5", "--parts", "Finger*=6"}), 5);
}

TEST_F(MotionPreset, APartsTokensMoveOnlyThatPart) {
  train_preset("a", {"--total_iter=10", "--parts", "LeftForeArm|RightForeArm=4"});
  EXPECT_TRUE(evaluation("a")["tokens"].contains("part LeftForeArm|RightForeArm"));
  const Codec codec = Codec::open(folder / "a");
  Tokens tokens = codec.encode(folder / "val/clip.bvh");
  ASSERT_EQ(tokens.row_size(), 20);
  codec.decode(tokens, folder / "before.bvh");
  for (int64_t step = 0; step < tokens.rows(); ++step) tokens.row(step)[1] = (tokens.row(step)[1] + 1) % 32;
  codec.decode(tokens, folder / "after.bvh");
  const Clip before = read_clip(folder / "before.bvh");
  const Clip after = read_clip(folder / "after.bvh");
  int64_t column = 0;
  for (const Joint& joint : before.skeleton()) {
    const auto channels = [&](const Clip& clip) { return clip.values.row(20).subspan(column, joint.channels.size()); };
    const bool moved = !std::ranges::equal(channels(before), channels(after));
    if (!joint.name.ends_with("Hand")) {
      EXPECT_EQ(moved, joint.name.ends_with("ForeArm")) << joint.name;
    }
    column += std::ssize(joint.channels);
  }
  EXPECT_THAT(run(command("b", {"--parts", "LeftFoot"})).err, HasSubstr("needs arch strided"));
  EXPECT_THAT(run(command("b", {"--parts", "LeftFot"})).err, HasSubstr("the nearest name is 'LeftFoot'"));
}

}  // namespace
}  // namespace kinetok::test
