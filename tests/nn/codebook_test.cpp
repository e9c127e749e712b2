#include "kinetok/nn/vector_quantization.h"
#include "support/torch_support.h"

namespace kinetok::test {
namespace {

class Codebook : public OnDevice {
 protected:
  nn::EuclideanCodebook make(const nn::CodebookOptions& options) {
    nn::EuclideanCodebook codebook(options);
    codebook->to(device);
    return codebook;
  }
  torch::Tensor noise(int64_t rows, int64_t dim) { return torch::randn({rows, dim}).to(device); }
  static void train_on(nn::EuclideanCodebook& codebook, const torch::Tensor& x, const nn::BatchInfo& info = {}) {
    codebook(x, info);
    nn::update_codebooks(*codebook);
  }
};

TEST_P(Codebook, KmeansCentroidsStayWhereTheyAre) {
  auto codebook = make({.dim = 1, .codebook_size = 2, .kmeans_samples = 50});
  const torch::Tensor x = torch::cat({noise(50, 1) * 0.01 + 10, noise(50, 1) * 0.01 - 10});
  for (int step = 0; step < 3; ++step) train_on(codebook, x);
  EXPECT_TRUE(close(std::get<0>(codebook->codes().view(-1).sort()), torch::tensor({-10.0, 10.0}), 1e-3));
}

TEST_P(Codebook, KmeansGathersBatchesUntilThereAreEnoughVectors) {
  auto codebook = make({.dim = 3, .codebook_size = 32});
  for (int step = 0; step < 4; ++step) {
    EXPECT_FALSE(codebook->initialized());
    train_on(codebook, noise(10, 3));
  }
  ASSERT_TRUE(codebook->initialized());
  EXPECT_TRUE(close(codebook->encode(codebook->codes()), torch::arange(32), 0));  // no two codes are alike
}

TEST_P(Codebook, KmeansNeedsNoTableOfAllDifferences) {
  // 16,384 x 4,096 x 128 differences would take 34 GB.
  const nn::Clusters clusters = nn::kmeans(noise(16384, 128), 4096, 1);
  EXPECT_EQ(clusters.counts.sum().item<int64_t>(), 16384);
  EXPECT_GE(clusters.counts.min().item<float>(), 1);
}

TEST_P(Codebook, UntrainedIsAnErrorOutsideTraining) {
  auto codebook = make({.dim = 2, .codebook_size = 4});
  codebook->eval();
  EXPECT_THAT(error_of([&] { codebook(noise(9, 2)); }), HasSubstr("untrained"));
  EXPECT_THAT(error_of([&] { codebook->encode(noise(9, 2)); }), HasSubstr("untrained"));
  EXPECT_FALSE(codebook->initialized());
}

TEST_P(Codebook, DeadCodesAreReplacedForGood) {
  auto codebook = make({.dim = 2, .codebook_size = 16, .kmeans_init = false});
  nn::State state = nn::state_of(*codebook);
  for (const char* name : {"embed", "embed_avg"}) state[name].slice(0, 8).fill_(1e3);
  for (int step = 0; step < 300; ++step) train_on(codebook, noise(16, 2));
  EXPECT_LT(codebook->codes().abs().max().item<float>(), 5);
}

TEST_P(Codebook, SmallBatchesDoNotExpireLiveCodes) {
  auto codebook = make({.dim = 8, .codebook_size = 64});
  const torch::Tensor points = noise(64, 8);
  for (int step = 0; step < 200; ++step) train_on(codebook, points.narrow(0, step % 8 * 8, 8));
  EXPECT_TRUE(close(codebook->decode(codebook->encode(points)), points, 1e-3));
}

TEST_P(Codebook, PaddingIsLeftOutOfEverything) {
  const nn::VectorQuantizationOptions options{2, {.codebook_size = 8, .dead_code_ratio = 0.99}};
  nn::VectorQuantization padded(options);
  nn::VectorQuantization plain(options);
  padded->to(device);
  plain->to(device);
  for (int step = 0; step < 20; ++step) {
    const torch::Tensor x = torch::cat({noise(12, 2), noise(5, 2) + 100});
    const torch::Tensor draws = torch::rand({17}).to(device);
    const torch::Tensor mask = (torch::arange(17) < 12).to(device, torch::kFloat);
    EXPECT_TRUE(close(padded(x, nn::BatchInfo{mask, draws}).loss,
                      plain(x.slice(0, 0, 12), nn::BatchInfo{{}, draws.slice(0, 0, 12)}).loss));
    nn::update_codebooks(*padded);
    nn::update_codebooks(*plain);
  }
  expect_close(nn::state_of(*padded), nn::state_of(*plain), 1e-6);
}

TEST_P(Codebook, OnlyAnAcceptedFiniteUpdateChangesIt) {
  auto codebook = make({.dim = 2, .codebook_size = 4, .kmeans_init = false, .dead_code_ratio = 1});
  const nn::State before = snapshot(*codebook);
  codebook(noise(9, 2));
  nn::update_codebooks(*codebook, dist::single_process(), torch::zeros({}, torch::device(device).dtype(torch::kBool)));
  train_on(codebook, noise(9, 2) / 0);
  nn::update_codebooks(*codebook);
  codebook(noise(9, 2));
  expect_close(nn::state_of(*codebook), before, 0);
  nn::update_codebooks(*codebook);
  EXPECT_FALSE(close(codebook->codes(), before.at("embed")));
}

TEST_P(Codebook, DistancesStayInFloat32UnderBfloat16) {
  auto codebook = make({.dim = 16, .codebook_size = 512, .kmeans_init = false});
  const torch::Tensor x = noise(2000, 16);
  const torch::Tensor exact = codebook->encode(x);
  const nn::AutocastGuard autocast(device, true);
  EXPECT_TRUE(close(codebook->encode(x), exact, 0));
}

TEST_P(Codebook, PerplexityCountsTheCodesInEvenUseAtEachLevel) {
  const torch::Tensor ids = torch::tensor({{0, 1}, {1, 1}, {2, 1}, {3, 1}, {3, 0}}).to(device);
  EXPECT_TRUE(close(nn::perplexity(ids, 8, torch::tensor({1, 1, 1, 1, 0}).to(device)), torch::tensor({4.0, 1.0})));
}

TEST_P(Codebook, RanksAgreeBitForBitAndWithOneProcess) {
  // 12 vectors a step for 32 codes; and each rank has a region of its own, so most codes are unused on the others.
  const nn::ResidualVectorQuantizationOptions options{2,
                                                      {2, {.codebook_size = 32, .decay = 0.8, .dead_code_ratio = 0.3}}};
  const torch::Tensor x = (torch::randn({60, 3, 4, 2}) + torch::arange(3).view({3, 1, 1}) * 5).to(device);
  const torch::Tensor draws = torch::rand({60, 3, 4}).to(device);
  const auto history = [&](dist::Group& group) {
    nn::ResidualVectorQuantization model(options);
    model->to(device);
    std::vector<nn::State> states;
    for (int64_t step = 0; step < x.size(0); ++step) {
      model(
          x[step].chunk(group.size()) [group.rank()],
          nn::BatchInfo { {}, draws[step].chunk(group.size())[group.rank()] });
      nn::update_codebooks(*model, group);
      states.push_back(snapshot(*model));
    }
    EXPECT_TRUE(nn::codebooks_ready(*model));
    return states;
  };
  std::array<std::vector<nn::State>, 3> ranks;
  on_ranks(3, [&](dist::Group& group) { ranks[group.rank()] = history(group); });
  const std::vector<nn::State> alone = history(dist::single_process());
  for (size_t step = 0; step < alone.size(); ++step) {
    expect_close(ranks[1][step], ranks[0][step], 0);
    expect_close(ranks[2][step], ranks[0][step], 0);
    expect_close(ranks[0][step], alone[step], 1e-4);
  }
}

KINETOK_ON_EVERY_DEVICE(Codebook);

TEST(Search, TheSimdAndAtenPathsAgree) {
  torch::manual_seed(0);
  const torch::Tensor x = torch::randn({999, 24});
  const torch::Tensor codes = torch::randn({300, 24});
  const torch::Tensor simd = nn::nearest_codes(x, codes);
  const nn::DevicePathGuard as_cuda;
  EXPECT_TRUE(close(nn::nearest_codes(x, codes), simd, 0));
}

}  // namespace
}  // namespace kinetok::test
