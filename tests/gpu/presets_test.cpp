#include "parsers/npy.h"
#include "support/config_support.h"
#include "support/made_inputs.h"
#include "support/training_process.h"
#include "tasks/lift/film_clips.h"
#include "tasks/lift/filming.h"

namespace kinetok::test {
namespace {

class GpuPreset : public TrainingProcess, public testing::WithParamInterface<std::string> {
 protected:
  /// Writes its data, and returns the keys that make it small.
  Words prepare() {
    if (GetParam() == "mask") {
      return {"--data_root",
              fixture("tasks/mask/fixtures/polygons.json"),
              "--mask_encoder=2,2,4,4",
              "--mask_decoder=4,4,2,2,2",
              "--mask_block_width=4",
              "--output_emb_width=4"};
    }
    if (GetParam() == "lift") {
      lift::film_clips(lift::camera_ring({{0, 120}}).cameras, {1000, 1000},
                       {.clips = {clips}, .output = folder / "filmed", .aim = true}, {});
      return {"--data_root", folder / "filmed", "--val_subjects=clip0", "--output_emb_width=16", "--filter_widths=3,3"};
    }
    if (GetParam() == "fine_tune") return {"--data_root", clips, "--from=humanoid", "--max_seq_length=24"};
    if (GetParam() == "robot") {
      return {"--data_root",     fixture("released/v3/robot/clip.csv"),
              "--urdf",          fixture("released/v3/robot/robot.urdf"),
              "--code_dim=16",   "--fit_windows=300",
              "--step_width=32", "--max_seq_length=24"};
    }
    if (GetParam() == "actions") {
      clips = folder / "arrays";
      for (const int seed : {0, 1, 2})
        write_file(clips / concat("clip", seed, ".npy"), npy_bytes(random_array({60, 4}, seed)));
      return {"--data_root", clips, "--code_dim=16", "--fit_windows=300", "--stride=5", "--depth=3"};
    }
    if (GetParam().starts_with("mesh")) {
      for (const int frames : {40, 50, 60}) write_strip(folder / "meshes" / concat("strip", frames), frames);
      clips = folder / "meshes";
    }
    return {"--data_root",     clips,        "--code_dim=16",      "--fit_windows=300", "--output_emb_width=24",
            "--step_width=32", "--width=16", "--max_seq_length=24"};
  }
};

TEST_P(GpuPreset, TrainsResumesExactlyAndEncodes) {
  KINETOK_NEEDS_CUDA();
  const Words own = prepare();
  const auto train_until = [&](const std::string& name, int steps) {
    Words words{"train",
                "--config",
                GetParam(),
                "--out_dir",
                folder / name,
                "--total_iter",
                concat(steps),
                "--device=cuda",
                "--resume",
                "--threads=1",
                "--batch_size=4",
                "--warm_up_iter=0",
                "--lr_schedule=steps",
                "--eval_iter=3"};
    words.insert(words.end(), own.begin(), own.end());
    const Outcome outcome = run(words);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.err, testing::Not(HasSubstr("ATen")));
  };
  train_until("whole", 6);
  train_until("parts", 3);
  train_until("parts", 6);
  EXPECT_TRUE(last_bytes("parts") == last_bytes("whole"));

  const auto output_on = [&](const std::string& device) {
    if (GetParam() == "mask") return run({"mask", "encode", "-m", folder / "whole", own[1], "--device", device}).out;
    if (GetParam() == "lift") {
      const Outcome outcome = run({"eval", "-m", folder / "whole", own[1], "--json", "--device", device});
      return fixed_text(parse_json(outcome.out).at("mpjpe_mm").get<double>(), 1);
    }
    const fs::path tokens = folder / (device + ".npy");
    fs::path clip = clips / (GetParam().starts_with("mesh") ? "strip40"
                             : GetParam() == "actions"      ? "clip0.npy"
                                                            : "clip0.bvh");
    if (GetParam() == "robot") clip = own[1];
    EXPECT_EQ(run({"encode", "-m", folder / "whole", clip, "-o", tokens, "--levels=2", "--device", device}).status, 0);
    return read_text(tokens);
  };
  const std::string expected = output_on("cpu");
  EXPECT_FALSE(expected.empty());
  EXPECT_EQ(output_on("cuda"), expected);
}

std::vector<std::string> preset_names() {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(fixture("../configs"))) names.push_back(entry.path().stem());
  std::ranges::sort(names);
  return names;
}

INSTANTIATE_TEST_SUITE_P(Gpu, GpuPreset, testing::ValuesIn(preset_names()),
                         [](const auto& test) { return test.param; });

using GpuRuns = TrainingProcess;

TEST_F(GpuRuns, FollowTheCpu) {
  KINETOK_NEEDS_CUDA();
  const int ranks = torch::cuda::device_count() > 1 ? 2 : 1;
  train("cpu", {"--total_iter", "5", "--print_iter", "1"});
  train("gpu", {"--total_iter", "5", "--print_iter", "1", "--device", "cuda", "--nproc", concat(ranks), "--batch_size",
                concat(6 / ranks)});
  EXPECT_THAT(metric("gpu", "train", "loss"),
              testing::Pointwise(testing::DoubleNear(1e-3), metric("cpu", "train", "loss")));
  EXPECT_EQ(run({"eval", "-m", folder / "gpu", clips, "--device", "cuda"}).status, 0);
}

TEST_F(GpuRuns, RefuseMoreRanksThanGpus) {
  KINETOK_NEEDS_CUDA();
  const Outcome outcome = run(command("run", {"--device", "cuda", "--nproc", concat(torch::cuda::device_count() + 1)}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("ranks on this machine needs a GPU of its own"));
}

}  // namespace
}  // namespace kinetok::test
