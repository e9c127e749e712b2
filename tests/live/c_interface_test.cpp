#include "kinetok/codec/codec.h"
#include "kinetok/codec/rig_binding.h"
#include "kinetok/kinetok.h"
#include "support/made_rigs.h"

namespace kinetok::test {
namespace {

/// The clip `walk` as an engine has it, with an encoder and a decoder of all levels.
class CInterface : public testing::Test {
 protected:
  void SetUp() override {
    const Figure at_rest = made_rig(unreal_spec());
    walk = figure_of(convert_clip(waving_walk(60, /*curls=*/false).clip, ".bvh", {}, &at_rest), {});
    for (const Joint& joint : walk.skeleton()) {
      names.push_back(joint.name.c_str());
      parents.push_back(joint.parent);
    }
    for (const Transform& joint : world_at(at_rest, 0)) {
      for (const double value : joint.translation.at) bind_pose.push_back(static_cast<float>(value));
      bind_pose.insert(bind_pose.end(), {0, 0, 0, 1});
    }
    ASSERT_EQ(kinetok_model_open(nullptr, &model), KINETOK_OK) << kinetok_last_error();
    ASSERT_EQ(make_rig(nullptr, &rig), KINETOK_OK) << kinetok_last_error();
    ASSERT_EQ(kinetok_encoder_create(model, rig, 0, 0, &encoder), KINETOK_OK);
    ASSERT_EQ(kinetok_decoder_create(model, rig, 0, 0, &decoder), KINETOK_OK);
  }
  void TearDown() override {
    kinetok_model_free(model);
    kinetok_rig_free(rig);
    kinetok_encoder_free(encoder);
    kinetok_decoder_free(decoder);
  }

  kinetok_status make_rig(const char* joint_map, kinetok_rig** made) const {
    return kinetok_rig_create(static_cast<int32_t>(names.size()), names.data(), parents.data(), bind_pose.data(),
                              joint_map, made);
  }

  std::vector<int32_t> encode_walk() {
    std::vector<int32_t> ids;
    kinetok_tokens tokens{};
    for (const Pose& pose : walk.sample_poses(walk.frames())) {
      std::vector<float> rotations;
      for (const Transform& joint : pose) {
        for (const double value : {joint.rotation.v[0], joint.rotation.v[1], joint.rotation.v[2], joint.rotation.w})
          rotations.push_back(static_cast<float>(value));
      }
      const std::vector<float> root(pose[0].translation.at.begin(), pose[0].translation.at.end());
      EXPECT_EQ(kinetok_encoder_push(encoder, rotations.data(), root.data(), &tokens), KINETOK_OK);
      ids.insert(ids.end(), tokens.ids, tokens.ids + tokens.steps * kColumns);
    }
    EXPECT_EQ(kinetok_encoder_flush(encoder, &tokens), KINETOK_OK);
    ids.insert(ids.end(), tokens.ids, tokens.ids + tokens.steps * kColumns);
    return ids;
  }

  static constexpr size_t kColumns = 12;
  Figure walk;
  std::vector<const char*> names;
  std::vector<int32_t> parents;
  std::vector<float> bind_pose;
  kinetok_model* model = nullptr;
  kinetok_rig* rig = nullptr;
  kinetok_encoder* encoder = nullptr;
  kinetok_decoder* decoder = nullptr;
};

TEST_F(CInterface, PosesComeBackOnTheEnginesRig) {
  const std::vector<int32_t> ids = encode_walk();
  ASSERT_EQ(ids.size(), 10 * kColumns);
  std::vector<float> rotations;
  kinetok_poses poses{};
  ASSERT_EQ(kinetok_decoder_push(decoder, ids.data(), 10, &poses), KINETOK_OK);
  rotations.assign(poses.rotations, poses.rotations + poses.frames * names.size() * 4);
  ASSERT_EQ(kinetok_decoder_flush(decoder, &poses), KINETOK_OK);
  rotations.insert(rotations.end(), poses.rotations, poses.rotations + poses.frames * names.size() * 4);
  ASSERT_EQ(rotations.size(), 60 * names.size() * 4);
  double degrees = 0;
  const float* found = rotations.data();
  for (const Pose& pose : walk.sample_poses(60)) {
    for (const Transform& joint : pose) {
      degrees += degrees_between(joint.rotation, {found[3], Vec3::from(found)});
      found += 4;
    }
  }
  EXPECT_LT(degrees / 60 / static_cast<double>(names.size()), 6);
}

TEST_F(CInterface, RefusedInputLeavesTheStreamAsItWas) {
  const std::vector<int32_t> ids = encode_walk();
  const std::vector<float> broken(4 * names.size(), NAN);
  kinetok_tokens tokens{};
  EXPECT_EQ(kinetok_encoder_push(encoder, broken.data(), broken.data(), &tokens), KINETOK_BAD_INPUT);
  EXPECT_EQ(kinetok_encoder_push(encoder, nullptr, broken.data(), &tokens), KINETOK_BAD_USAGE);
  EXPECT_EQ(encode_walk(), ids);
  const std::vector<int32_t> too_high(kColumns, 1024);
  kinetok_poses poses{};
  EXPECT_EQ(kinetok_decoder_push(decoder, too_high.data(), 1, &poses), KINETOK_BAD_INPUT);
  EXPECT_THAT(kinetok_last_error(), HasSubstr("1024"));
}

TEST_F(CInterface, BadRigsAndSettingsAreNamed) {
  kinetok_rig* other = nullptr;
  EXPECT_EQ(make_rig(R"({"left_wrist": "nobody"})", &other), KINETOK_BAD_INPUT);
  EXPECT_THAT(kinetok_last_error(), HasSubstr("nobody"));
  parents[1] = 5;
  EXPECT_EQ(make_rig(nullptr, &other), KINETOK_BAD_INPUT);
  EXPECT_EQ(other, nullptr);
  kinetok_encoder* second = nullptr;
  EXPECT_EQ(kinetok_encoder_create(model, rig, 13, 0, &second), KINETOK_BAD_USAGE);
  EXPECT_NE(kinetok_encoder_create(model, rig, 0, -1, &second), KINETOK_OK);
  kinetok_model* absent = nullptr;
  EXPECT_EQ(kinetok_model_open("absent.safetensors", &absent), KINETOK_BAD_INPUT);
  EXPECT_THAT(kinetok_last_error(), HasSubstr("absent.safetensors"));
}

TEST(FromBytes, ARigAndACodecAreThoseOfTheirFiles) {
  const fs::path clip = fixture("released/shipped/walk.glb");
  EXPECT_EQ(RigBinding::from_bytes(read_text(clip), ".glb").to_json(), RigBinding::open(clip).to_json());
  const fs::path sample = fixture("released/v1/skeleton");
  EXPECT_EQ(Codec::from_bytes(read_text(sample / "model.safetensors")).encode(sample / "clip.bvh"),
            Codec::open(sample / "model.safetensors").encode(sample / "clip.bvh"));
}

}  // namespace
}  // namespace kinetok::test
