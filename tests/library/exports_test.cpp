#include <dlfcn.h>
#include <gtest/gtest.h>

#include "kinetok/codec/pose_stream.h"
#include "kinetok/codec/rig_binding.h"
#include "kinetok/runtime/stream.h"

namespace kinetok::test {
namespace {

const std::filesystem::path kSample = KINETOK_SOURCE "/tests/released/v1/skeleton";

TEST(SharedLibrary, EveryPublicClassWorks) {
  const Codec codec = Codec::open(kSample / "model.safetensors");
  const Tokens tokens = codec.encode(kSample / "clip.bvh");
  const Array<float> poses = codec.decode_array(tokens);
  EXPECT_EQ(std::ssize(PoseDecoder(codec).channels()), poses.row_size());
  EXPECT_EQ(PoseEncoder(codec).levels(), tokens.row_size());
  EXPECT_EQ(RigBinding::open("standard").names().front(), "pelvis");
  const Model model = Model::load(kSample / "model.safetensors");
  EXPECT_EQ(Encoder(model).levels(), Decoder(model).levels());
}

TEST(SharedLibrary, ErrorsAreCaughtByTheirTypes) {
  EXPECT_THROW(Codec::open(kSample / "absent.safetensors"), Error);
  EXPECT_THROW(Codec::open(kSample, {.unit_mm = -1}), UsageError);
}

TEST(SharedLibrary, ExportsNoPrivateFunction) {
  EXPECT_NE(dlsym(RTLD_DEFAULT, "_ZNK7kinetok5Codec3fpsEv"), nullptr);
  EXPECT_EQ(dlsym(RTLD_DEFAULT, "_ZN7kinetok12thread_countEi"), nullptr);
}

}  // namespace
}  // namespace kinetok::test
