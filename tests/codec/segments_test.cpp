#include "kinetok/codec/codec.h"
#include "support/strided_model.h"

namespace kinetok::test {
namespace {

TEST(Segments, WhatFollowsAJumpDecodesAsItWouldAlone) {
  const Scratch folder;
  write_file(folder / "model.safetensors",
             model_file_bytes(strided_model(fit_skeleton({made_clip(Activity::kWalk, 1, 30)}))));
  const Codec codec = Codec::open(folder / "model.safetensors");
  const auto features = [&](const Clip& clip) {
    write_clip(folder / "in.bvh", clip);
    codec.encode(folder / "in.bvh", folder / "clip.ktk", {});
    codec.decode(folder / "clip.ktk", folder / "out.npy", {.normalized = true});
    return read_clip(folder / "out.npy").values;
  };
  Clip clip = made_clip(Activity::kTurn, 2, 70);
  for (int64_t t = 41; t < 70; ++t) clip.values.row(t)[0] += 900;

  const Array<float> whole = features(clip);
  ASSERT_EQ(whole.rows(), 70);
  EXPECT_EQ(whole.slice(0, 41), features({clip.values.slice(0, 41), clip.frame_time, clip.skeleton()}));
  EXPECT_EQ(whole.slice(41, 70), features({clip.values.slice(41, 70), clip.frame_time, clip.skeleton()}));
}

}  // namespace
}  // namespace kinetok::test
