#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "kinetok/kinetok.h"
#include "kinetok/runtime/stream.h"

namespace kinetok::test {
namespace {

std::string contents_of(const std::string& file) {
  std::ostringstream bytes;
  bytes << std::ifstream(KINETOK_SOURCE "/" + file, std::ios::binary).rdbuf();
  return bytes.str();
}

TEST(CoreLibrary, OpensAModelFromBytesInCAndInCpp) {
  const std::string bytes = contents_of("models/humanoid.safetensors");
  kinetok_model* model = nullptr;
  ASSERT_EQ(kinetok_model_from_bytes(bytes.data(), bytes.size(), &model), KINETOK_OK) << kinetok_last_error();
  kinetok_model_info info{};
  ASSERT_EQ(kinetok_model_get_info(model, &info), KINETOK_OK);
  EXPECT_EQ(info.steps_per_second, 5);
  EXPECT_EQ(info.codes[11], 1024);
  const Model same = Model::from_bytes(bytes);
  EXPECT_EQ(info.hash, same.info().hash);
  EXPECT_EQ(Decoder(same).levels(), info.levels);
  kinetok_model_free(model);
}

TEST(CoreLibrary, ABadModelGivesAStatusAndNoHandle) {
  const std::string bytes = contents_of("models/humanoid.safetensors");
  kinetok_model* model = nullptr;
  EXPECT_EQ(kinetok_model_from_bytes(bytes.data(), bytes.size() / 2, &model), KINETOK_BAD_INPUT);
  EXPECT_EQ(model, nullptr);
  EXPECT_STRNE(kinetok_last_error(), "");
  EXPECT_EQ(kinetok_model_from_bytes(nullptr, 1, &model), KINETOK_BAD_USAGE);
  EXPECT_EQ(kinetok_model_from_bytes(bytes.data(), bytes.size(), nullptr), KINETOK_BAD_USAGE);
}

}  // namespace
}  // namespace kinetok::test
