#include "base/hash.h"
#include "base/random.h"
#include "bitstream/correction.h"
#include "bitstream/token_coding.h"
#include "support/support.h"

namespace kinetok::test {
namespace {

TEST(TokenCoding, ShrinksWhatRepeatsAndNeverGrowsWhatDoesNot) {
  for (const int32_t codes : {2, 256, 5000, 1 << 24}) {
    Tokens even({300, 3});
    Tokens skewed = even;
    for (uint64_t i = 0; i < 900; ++i) {
      even.data()[i] = static_cast<int32_t>(random_bits({i}) % codes);
      skewed.data()[i] = static_cast<int32_t>(random_bits({i % 3, i / 60}) % codes);
    }
    const auto packed = static_cast<size_t>(std::ceil(std::ceil(std::log2(codes)) * 900 / 8));
    EXPECT_LE(token_bytes(even).size(), packed + 4);
    EXPECT_LT(token_bytes(skewed).size(), packed / 2);
    for (const Tokens& tokens : {even, skewed}) EXPECT_EQ(read_tokens(token_bytes(tokens)), tokens);
  }
  EXPECT_THAT(error_of([] { read_tokens("\xff\xff\xff\x1f\x7f\x28xx"); }), HasSubstr("cannot hold"));
}

TEST(Wavelet, InvertsAnyLengthAndPutsAConstantInOneValue) {
  for (int64_t frames = 1; frames < 70; ++frames) {
    const Array<float> signal = random_array({frames}, frames);
    std::vector<double> values(signal.values().begin(), signal.values().end());
    to_wavelet(values);
    from_wavelet(values);
    EXPECT_THAT(values, testing::Pointwise(testing::DoubleNear(1e-12), signal.values()));
    values.assign(frames, 3);
    to_wavelet(values);
    EXPECT_THAT(std::span(values).subspan(1), testing::Each(testing::DoubleNear(0, 1e-9)));
  }
}

std::vector<CorrectionRun> made_correction() {
  std::vector<CorrectionRun> runs;
  for (const int64_t frames : {1, 77}) {
    CorrectionRun& run = runs.emplace_back(CorrectionRun{frames, {}, std::vector<std::vector<int64_t>>(9)});
    for (uint64_t t = 0; std::cmp_less(t, frames); ++t) {
      if (t % kBlockFrames == 0) run.steps.push_back(500 + static_cast<int>(random_bits({t}) % 5));
      for (const uint64_t c : {0, 1, 4, 8}) {
        const auto size = static_cast<int64_t>(random_bits({t, c}) >> (c == 4 ? 21 + t % 43 : 61 + t / 30));
        run.channels[c].push_back(random_bits({c, t, 1}) % 2 == 0 ? size : -size);
      }
    }
  }
  return runs;
}

TEST(CorrectionCoding, RoundTripsInBytesThatAreTheSameOnEveryMachine) {
  const std::string bytes = correction_bytes(made_correction());
  const std::vector<int64_t> segments{1, 77};
  EXPECT_EQ(read_correction(bytes, segments, 9), made_correction());
  EXPECT_EQ(hash_text(hash_bytes(bytes)), "009edd759a161021");
  EXPECT_THAT(error_of([&] { read_correction(bytes.substr(0, bytes.size() / 2), segments, 9); }),
              HasSubstr("ends early"));
}

}  // namespace
}  // namespace kinetok::test
