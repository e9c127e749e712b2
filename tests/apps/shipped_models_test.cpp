#include "codec/tokenizer.h"
#include "files/model_paths.h"
#include "support/made_rigs.h"

namespace kinetok::test {
namespace {

class ShippedModels : public testing::Test {
 protected:
  ShippedModels() { write_clip(clip, waving_walk_with_fingers(90)); }

  static Outcome succeed(const std::vector<std::string>& words) {
    Outcome outcome = run(words);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome;
  }
  static Json figures(std::vector<std::string> words) {
    words.insert(words.begin(), {"eval", "--json"});
    return parse_json(succeed(words).out);
  }

  Scratch folder;
  fs::path clip = folder / "walk.bvh";
};

TEST_F(ShippedModels, KeepTheirContract) {
  const Tokenizer body = Tokenizer::open("humanoid");
  EXPECT_EQ(body.steps_per_second(), 5);
  EXPECT_EQ(body.model.info().codes, std::vector<int64_t>(12, 1024));
  EXPECT_LE(body.model.info().latency_frames, 38);  // motion_lm's
  EXPECT_EQ(Tokenizer::open("humanoid_hands").model.info().codes, std::vector<int64_t>(16, 1024));
  EXPECT_LE(fs::file_size(shipped_model("humanoid")) + fs::file_size(shipped_model("humanoid_hands")), 16'000'000);
}

TEST_F(ShippedModels, EveryCommandTakesTheBodyWithoutAModel) {
  EXPECT_THAT(succeed({"encode", clip, "-o", folder / "tokens.npy"}).err, HasSubstr("humanoid_hands"));
  EXPECT_EQ(read_clip(folder / "tokens.npy").values.shape(), (Shape{15, 12}));
  succeed({"decode", folder / "tokens.npy", "-o", folder / "standard.bvh"});
  EXPECT_EQ(read_clip(folder / "standard.bvh").skeleton().size(), standard::kJoints);
  succeed({"decode", folder / "tokens.npy", "--skeleton", clip, "-o", folder / "own.bvh"});
  EXPECT_EQ(bare_names(read_clip(folder / "own.bvh").skeleton()), bare_names(read_clip(clip).skeleton()));
  succeed({"view", folder / "tokens.npy", "-o", folder / "tokens.html"});
  EXPECT_LT(figures({clip})["tokens"]["global_mean"], 60);
  EXPECT_THAT(succeed({"inspect", "humanoid"}).out, HasSubstr("any humanoid"));
}

TEST_F(ShippedModels, APathWinsOverANameButNotOverTheDefault) {
  const fs::path usual = fs::current_path();
  fs::current_path(folder.path());
  fs::create_directory("humanoid");
  EXPECT_THAT(run({"encode", "-m", "humanoid", clip, "-o", "named.npy"}).err, HasSubstr("expected a run folder"));
  succeed({"encode", clip, "-o", "default.npy"});
  fs::current_path(usual);
}

TEST_F(ShippedModels, HandsAddColumnsToTheSameBodyTokens) {
  const Tokens with_hands = Codec::open("humanoid_hands").encode(clip);
  EXPECT_EQ(first_levels(with_hands, 12), Codec::open("humanoid").encode(clip));
  EXPECT_LT(figures({"-m", "humanoid_hands", clip})["tokens"]["rotation_degrees"].get<double>(),
            0.7 * figures({clip})["tokens"]["rotation_degrees"].get<double>());
  succeed({"encode", "-m", "humanoid_hands", clip, "-o", folder / "hands.ktk"});
  succeed({"decode", folder / "hands.ktk", "-o", folder / "back.bvh"});
}

TEST_F(ShippedModels, ABoundOnTheErrorHoldsOnTheClipsOwnRigWithItsFingers) {
  EXPECT_LE(figures({clip, "--max_error", "2"})["ktk"]["shell_max"], 2);
}

TEST_F(ShippedModels, HalfPrecisionSurvivesAnExport) {
  succeed({"export", "humanoid", "-o", folder / "copy.safetensors"});
  EXPECT_TRUE(read_text(folder / "copy.safetensors") == read_text(shipped_model()));
  const fs::path whole = fixture("released/v3/lapped/model.safetensors");
  succeed({"export", whole, "--half", "-o", folder / "half.safetensors"});
  const ModelFile before = parse_model_file(read_text(whole));
  const ModelFile after = parse_model_file(read_text(folder / "half.safetensors"));
  EXPECT_LT(fs::file_size(folder / "half.safetensors"), fs::file_size(whole));
  EXPECT_EQ(after.tensors.at(kMeanTensor), before.tensors.at(kMeanTensor));
  for (const auto& [name, tensor] : before.tensors) {
    for (int64_t i = 0; i < tensor.size(); ++i)
      ASSERT_NEAR(after.tensors.at(name).data()[i], tensor.data()[i], 5e-4 * std::abs(tensor.data()[i]) + 1e-7) << name;
  }
}

TEST_F(ShippedModels, AreAsGoodAsTheManualSaysOnRealClips) {
  const std::optional<fs::path> data = real_data();
  if (!data) GTEST_SKIP() << "KINETOK_DATA is not set";
  const Json found = figures({*data / "cmu30/val/02_01.bvh", "--levels", "6"})["tokens"];
  EXPECT_LT(found["local_mean"], 25);
  EXPECT_LT(found["global_mean"], 40);
}

}  // namespace
}  // namespace kinetok::test
