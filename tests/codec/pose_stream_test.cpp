#include "kinetok/codec/pose_stream.h"

#include "support/support.h"

namespace kinetok::test {
namespace {

class PoseStreams : public testing::Test {
 protected:
  static Codec saved(const ModelFile& model, const fs::path& path) {
    write_file(path, model_file_bytes(model));
    return Codec::open(path);
  }

  /// Pushes `clip` pose by pose from `first` on.
  Tokens stream(PoseEncoder& encoder, int64_t first = 0) const {
    std::vector<int32_t> ids;
    for (int64_t t = first; t < clip.values.rows(); ++t)
      std::ranges::copy(encoder.push(clip.values.row(t)), std::back_inserter(ids));
    std::ranges::copy(encoder.flush(), std::back_inserter(ids));
    return {{std::ssize(ids) / 3, 3}, ids};
  }

  Scratch folder;
  Clip clip = made_clip(Activity::kTurn, 1, 90);
  Codec codec = saved(random_model(fit_skeleton({clip})), folder / "model.safetensors");
};

TEST_F(PoseStreams, GiveTheTokensOfTheFileAtAnyRate) {
  for (const double fps : {30.0, 120.0, 24.0}) {
    clip.frame_time = 1 / fps;
    write_clip(folder / "clip.bvh", clip);
    PoseEncoder encoder(codec, {.fps = fps});
    EXPECT_EQ(stream(encoder), codec.encode(folder / "clip.bvh")) << fps;
    EXPECT_EQ(stream(encoder), codec.encode(folder / "clip.bvh")) << "after a flush, at " << fps;
  }
}

TEST_F(PoseStreams, ALateJoinerAgreesAfterTheWarmUpThatInspectGives) {
  const auto warm_up =
      parse_json(run({"inspect", folder / "model.safetensors", "--json"}).out).at("warm_up_frames").get<int64_t>();
  EXPECT_EQ(warm_up, 8);
  PoseEncoder encoder(codec);
  const Tokens all = stream(encoder);
  for (const int64_t joined : {1, 20, 45})
    EXPECT_EQ(stream(encoder, joined).slice(warm_up, 90 - joined), all.slice(joined + warm_up, 90));
}

TEST_F(PoseStreams, ABadPoseIsRefusedAndForgotten) {
  PoseEncoder encoder(codec);
  const Tokens expected = stream(encoder);
  encoder.push(clip.values.row(0));
  for (const float value : {NAN, INFINITY, 3e38F}) {
    Array<float> bad = clip.values.slice(5, 7);
    bad.row(1)[1] = value;
    EXPECT_THAT(error_of([&] { encoder.push(bad.values()); }), HasSubstr("pose 1, channel 'Hips Yposition'"));
  }
  EXPECT_EQ(stream(encoder, 1), expected.slice(1, 90));
}

TEST_F(PoseStreams, DecodeAsTheFileDoes) {
  PoseEncoder encoder(codec);
  const Tokens tokens = stream(encoder);
  codec.decode(tokens, folder / "out.bvh");
  PoseDecoder decoder(codec);
  std::vector<float> poses;
  for (int64_t step = 0; step < tokens.rows(); ++step)
    std::ranges::copy(decoder.push(tokens.row(step)), std::back_inserter(poses));
  EXPECT_TRUE(decoder.flush().empty());
  EXPECT_EQ(Array<float>({90, std::ssize(decoder.channels())}, poses), read_clip(folder / "out.bvh").values);
}

TEST_F(PoseStreams, LockFeetAsTheFileDoesButNeverUnderABound) {
  ModelFile model = random_model(fit_skeleton({clip}));
  // It decodes to a standing pose, and a little noise.
  const Array<float> standing = fit_skeleton({clip}).features->extract(clip).frames.slice(0, 1);
  model.tensors[kMeanTensor] = {{standing.size()}, {standing.values().begin(), standing.values().end()}};
  std::ranges::fill(model.tensors[kMeanTensor].values().first(3), 0.0F);
  model.tensors[kScaleTensor] = {{standing.size()}, std::vector<float>(standing.size(), 1e-3F)};
  model.description["foot_lock"] = true;
  const Codec locked = saved(model, folder / "locked.safetensors");
  const Codec free = Codec::open(folder / "locked.safetensors", {.foot_lock = false});
  write_clip(folder / "clip.bvh", clip);
  const Tokens tokens = locked.encode(folder / "clip.bvh");
  const Array<float> poses = locked.decode_array(tokens);
  EXPECT_NE(poses, free.decode_array(tokens));
  PoseDecoder decoder(locked);
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(decoder.push(tokens.values()), testing::Pointwise(testing::FloatNear(1e-4), poses.values()));
    decoder.flush();
  }

  locked.encode(folder / "clip.bvh", folder / "bound.ktk", {.max_error = 50});
  locked.decode(folder / "bound.ktk", folder / "a.bvh");
  free.decode(folder / "bound.ktk", folder / "b.bvh");
  EXPECT_EQ(read_text(folder / "a.bvh"), read_text(folder / "b.bvh"));
}

}  // namespace
}  // namespace kinetok::test
