#include "base/bytes.h"
#include "base/hash.h"
#include "base/random.h"
#include "codec/engine.h"
#include "files/model_paths.h"
#include "runtime/network.h"
#include "support/support.h"

namespace kinetok::test {
namespace {

class PredictingLevels : public testing::Test {
 protected:
  static Tokens random_tokens(int64_t steps, int64_t columns) {
    Tokens tokens({steps, columns});
    uint64_t index = 0;
    for (int32_t& id : tokens.values()) id = static_cast<int32_t>(random_bits({index++}) % 1024);
    return tokens;
  }

  Array<float> decode(const Tokens& tokens, int64_t chunk = 0) const {
    return make_cpu_engine(model, chunk)->decode({&tokens}, {.normalized = true}).front();
  }
  Tokens encode(const Array<float>& frames, int64_t levels = 0, int64_t chunk = 0) const {
    return make_cpu_engine(model, chunk)->encode({&frames}, {.levels = levels, .normalized = true}).front();
  }

  Model model = Model::load("humanoid");
};

TEST_F(PredictingLevels, GiveTheSameResultHoweverAStreamIsCut) {
  const Tokens given = random_tokens(100, 12);
  const Array<float> frames = decode(given);
  EXPECT_EQ(decode(given, /*chunk=*/7), frames);
  EXPECT_EQ(encode(frames, 0, /*chunk=*/13), encode(frames));
}

TEST_F(PredictingLevels, StartAfreshInEachClipOfAStream) {
  const Array<float> frames = decode(random_tokens(8, 12));
  Encoder encoder(model, {.normalized = true});
  Decoder decoder(model, {.normalized = true});
  const Tokens tokens = encode(frames);
  const Array<float> decoded = decode(tokens);
  for (int clip = 0; clip < 2; ++clip) {
    EXPECT_TRUE(std::ranges::equal(encoder.flush(frames.values()), tokens.values()));
    EXPECT_TRUE(std::ranges::equal(decoder.flush(tokens.values()), decoded.values()));
  }
}

TEST_F(PredictingLevels, DoNotDependOnLaterColumns) {
  const Array<float> frames = decode(random_tokens(12, 12));
  const Tokens all = encode(frames);
  for (const int64_t levels : {1, 2, 3, 6, 7}) {
    const Tokens few = encode(frames, levels);
    for (int64_t step = 0; step < all.rows(); ++step)
      EXPECT_TRUE(std::ranges::equal(few.row(step), all.row(step).first(levels))) << levels << " levels, step " << step;
  }
}

TEST_F(PredictingLevels, DoNotRunAwayOnTokensThatNoEncoderWrote) {
  const auto size_at = [](const Array<float>& frames, int64_t first) {
    const Array<float> part = frames.slice(first, first + 240);
    return std::sqrt(squared_length(part.data(), part.size()) / static_cast<double>(part.size()));
  };
  // The training set's normalised features have a size of 1.
  EXPECT_LT(size_at(decode(random_tokens(150, 12)), 600), 3);
  // The same correction in every step adds up to a distorted pose, which must then stop growing.
  Tokens repeated({340, 12});
  std::ranges::fill(repeated.values(), 517);
  const Array<float> stuck = decode(repeated);
  EXPECT_LT(size_at(stuck, 1740), 1.01 * size_at(stuck, 1200));
}

TEST_F(PredictingLevels, RefuseABeam) {
  EXPECT_THAT(error_of([&] { const Encoder encoder(model, {.beam = 4}); }), HasSubstr("rules out a beam"));
}

TEST_F(PredictingLevels, AreRefusedInAModelThatCannotRunThem) {
  ModelFile file = parse_model_file(MappedFile(model_path("humanoid")).bytes());
  file.description["quantizer"]["levels"][3]["search"] = "dot";
  EXPECT_THAT(error_of([&] { Network::build(file); }), HasSubstr("where levels predict"));
  file.tensors["quantizer.layers.2.predictor.past.bias"] = Array<float>({3});
  EXPECT_THAT(error_of([&] { Network::build(file); }),
              HasSubstr("'quantizer.layers.2.predictor.past.bias': expected shape"));
}

/// Others train on these tokens, so they must be the same on every machine and in every release.
TEST_F(PredictingLevels, TheShippedModelsAreFrozen) {
  EXPECT_EQ(hash_text(model.info().hash), "c8fc4d2e0056ece9");
  EXPECT_EQ(hash_text(Model::load("humanoid_hands").info().hash), "e4bf5f040cd03c58");
  const Tokens tokens = encode(decode(random_tokens(20, 12)));
  EXPECT_EQ(hash_text(hash_bytes(bytes_of(tokens.values()))), "6d348799189e53b4");
}

}  // namespace
}  // namespace kinetok::test
