#include "codec/engine.h"
#include "kernels/instruction_set.h"
#include "runtime/network.h"
#include "support/overlapping_model.h"
#include "support/strided_model.h"

namespace kinetok::test {
namespace {

Representation plain_arrays() { return array_representation({{11}}); }

template <class T>
std::vector<T> copy_of(std::span<const T> values) {
  return {values.begin(), values.end()};
}

ModelFile made_model(const std::string& kind) {
  if (kind == "overlapping") return overlapping_model();
  return kind == "strided" ? strided_model(plain_arrays()) : random_model(plain_arrays());
}

class Streams : public testing::TestWithParam<std::string> {
 protected:
  Tokens encode(const Array<float>& clip, int64_t chunk = 0, int threads = 1) const {
    return make_cpu_engine(model, chunk)->encode({&clip}, {.threads = threads}).front();
  }
  Array<float> decode(const Tokens& tokens, int64_t chunk = 0, int threads = 1) const {
    return make_cpu_engine(model, chunk)->decode({&tokens}, {.threads = threads}).front();
  }

  Model model = Network::build(made_model(GetParam()));
  int64_t stride = model.info().stride;
  Array<float> frames = random_array({501, model.info().features}, 9);
};

TEST_P(Streams, ResultsAreTheSameForAnyChunkSizeThreadCountAndInstructionSet) {
  const Tokens tokens = encode(frames);
  const Array<float> decoded = decode(tokens);
  ASSERT_GT(std::set(tokens.values().begin(), tokens.values().end()).size(), model.info().codes[0] / 2 + 2);
  for (const std::string& name : kernels::instruction_sets()) {
    kernels::use_instruction_set(name);
    for (const auto& [chunk, threads] : {std::pair{1, 1}, {7, 1}, {400, 3}}) {
      EXPECT_EQ(encode(frames, chunk, threads), tokens) << name << ", " << chunk;
      EXPECT_EQ(decode(tokens, chunk, threads), decoded) << name << ", " << chunk;
    }
  }
  kernels::use_instruction_set(kernels::instruction_sets().front());
}

TEST(Stream, ThreadsShareTheFewRowsOfAWideLayer) {
  const Model model = Network::build(random_model(array_representation({{12000}})));
  const Array<float> frames = random_array({49, 12000}, 9);
  const auto engine = make_cpu_engine(model);
  const auto frame_by_frame = make_cpu_engine(model, /*chunk=*/1);
  const Tokens tokens = frame_by_frame->encode({&frames}, {}).front();
  EXPECT_EQ(engine->encode({&frames}, {.threads = 3}).front(), tokens);
  EXPECT_EQ(engine->decode({&tokens}, {.threads = 3}).front(), frame_by_frame->decode({&tokens}, {}).front());
}

TEST_P(Streams, EveryLengthGivesWholeSteps) {
  for (int64_t length = 0; length < 6; ++length) {
    const Tokens tokens = encode(frames.slice(0, length));
    EXPECT_EQ(tokens.rows(), (length + stride - 1) / stride);
    EXPECT_EQ(decode(tokens).rows(), tokens.rows() * stride);
  }
}

TEST_P(Streams, TheStatedLatencyIsTheRealOne) {
  Encoder encoder(model);
  Decoder decoder(model);
  int64_t longest = 0;
  for (int64_t entered = 0, left = 0; entered < 100; ++entered) {
    const int64_t count = std::ssize(decoder.push(encoder.push(frames.row(entered)))) / frames.row_size();
    if (count > 0) longest = std::max(longest, entered - left);
    left += count;
  }
  EXPECT_EQ(longest, model.info().latency_frames);
  EXPECT_EQ(longest,
            (std::map<std::string, int64_t>{{"causal", 0}, {"strided", 5}, {"overlapping", 29}}).at(GetParam()));
}

TEST_P(Streams, ALateJoinerAgreesAfterTheWarmUp) {
  const Tokens all = encode(frames);
  const int64_t steps = model.info().encoder_warm_up_frames / stride;
  int differing = 0;
  for (int64_t first = 96; first < 200; first += 8) {
    const Tokens late = encode(frames.slice(first, 501));
    EXPECT_EQ(late.slice(steps, late.rows()), all.slice(first / stride + steps, all.rows()));
    differing += late != all.slice(first / stride, all.rows()) ? 1 : 0;
  }
  EXPECT_GT(differing, 0);

  const Array<float> whole = decode(all);
  const Array<float> joined = decode(all.slice(50, all.rows()));
  const int64_t wait = model.info().decoder_warm_up_frames;
  EXPECT_EQ(joined.slice(wait, joined.rows()), whole.slice(50 * stride + wait, whole.rows()));
  EXPECT_NE(joined.slice(wait - 1, wait), whole.slice(50 * stride + wait - 1, 50 * stride + wait));
}

TEST_P(Streams, RefusedInputLeavesTheStateAsItWas) {
  Encoder encoder(model);
  Encoder untouched(model);
  Array<float> bad = frames.slice(0, 5);
  bad.row(3)[2] = NAN;
  encoder.push(frames.values());
  untouched.push(frames.values());
  EXPECT_THAT(error_of([&] { encoder.push(bad.values()); }), HasSubstr("frame 3, feature 2"));
  EXPECT_THAT(error_of([&] { encoder.push(frames.values().first(12)); }),
              HasSubstr(concat("whole frames of ", frames.row_size())));
  EXPECT_EQ(copy_of(encoder.push(frames.values())), copy_of(untouched.push(frames.values())));

  Decoder decoder(model);
  const std::vector<int32_t> good{1, 2, 3, 4, 5, 6};
  EXPECT_THAT(error_of([&] { decoder.push(std::vector{1, 2, 3, 4, 37, 6}); }),
              HasSubstr(concat("step ", 4 / decoder.levels(), ", level ", 4 % decoder.levels())));
  EXPECT_EQ(copy_of(decoder.push(good)), copy_of(Decoder(model).push(good)));
}

TEST_P(Streams, ResetAndFlushStartANewClip) {
  Encoder encoder(model);
  const std::vector<int32_t> first = copy_of(encoder.push(frames.values()));
  encoder.reset();
  EXPECT_EQ(copy_of(encoder.push(frames.values())), first);
  encoder.flush();
  EXPECT_EQ(copy_of(encoder.push(frames.values())), first);
}

INSTANTIATE_TEST_SUITE_P(On, Streams, testing::Values("causal", "strided", "overlapping"),
                         [](const auto& test) { return test.param; });

TEST(ModelFiles, TheHashFollowsWhatInferenceUses) {
  const ModelFile file = random_model(plain_arrays());
  const uint64_t hash = Network::build(file).info().hash;
  ModelFile checkpoint = file;
  checkpoint.description.update({{"training", Json::object()}, {"weights", "ema"}});
  checkpoint.tensors["optimizer.steps"] = Array<float>({1});
  checkpoint.tensors["ema.decoder.dec.0.bias"] = random_array({16}, 77);
  checkpoint = parse_model_file(model_file_bytes(checkpoint));
  EXPECT_EQ(Network::build(exported(checkpoint, Weights::kLive)).info().hash, hash);
  const ModelFile best = exported(checkpoint, Weights::kBest);
  EXPECT_NE(Network::build(best).info().hash, hash);
  EXPECT_EQ(best.tensors.size(), file.tensors.size());
  EXPECT_THAT(error_of([&] { exported(best, Weights::kLive); }), HasSubstr("only its ema"));
}

TEST(ModelFiles, DamageAndNewerVersionsAreNamed) {
  ModelFile file = random_model(plain_arrays());
  std::string bytes = model_file_bytes(file);
  EXPECT_THAT(error_of([&] { parse_model_file(bytes.substr(0, bytes.size() - 1)); }), HasSubstr("cut short"));
  bytes[bytes.size() - 9] ^= 1;
  EXPECT_THAT(error_of([&] { parse_model_file(bytes); }), HasSubstr("damaged"));
  bytes[bytes.find("version\":\"1") + 10] = '7';
  EXPECT_THAT(error_of([&] { parse_model_file(bytes); }), AllOf(HasSubstr("'7'"), HasSubstr("version 1")));

  file.tensors["quantizer.layers.1._codebook.inited"] = Array<float>({1});
  EXPECT_THAT(error_of([&] { Network::build(file); }), HasSubstr("never been trained"));
  file.tensors["encoder.enc.2.bias"] = Array<float>({15});
  EXPECT_THAT(error_of([&] { Network::build(file); }), HasSubstr("'encoder.enc.2.bias': expected shape [16]"));
}

}  // namespace
}  // namespace kinetok::test
