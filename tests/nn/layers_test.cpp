#include "kinetok/nn/layers.h"

#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/conv.h>
#include <torch/nn/modules/linear.h>
#include <torch/nn/modules/normalization.h>

#include "support/torch_support.h"

namespace kinetok::test {
namespace {

class SmallLayers : public OnDevice {
 protected:
  torch::Tensor known(const std::string& name) const { return golden("layers").at(name).to(device); }
};

TEST_P(SmallLayers, EmaNormLearnsOnlyInTraining) {
  nn::EMANorm norm(0.9);
  norm->to(device);
  const torch::Tensor values = known("values").requires_grad_();
  const torch::Tensor first = norm(values[0]);
  const torch::Tensor second = norm(values[1]);
  norm->eval();
  const torch::Tensor all = torch::stack({first, second, norm(values[2])});
  EXPECT_TRUE(close(all, known("normed")));
  EXPECT_TRUE(close(norm->named_buffers()["magnitude_ema"], known("magnitude_ema")));
  all.sum().backward();
  EXPECT_TRUE(close(values.grad(), all / values));
}

TEST_P(SmallLayers, TimestepEmbeddingMatchesTheReference) {
  nn::TimestepEmbedding plain(nn::TimestepEmbeddingOptions{.dim = 7, .zero_weight = false});
  EXPECT_TRUE(close(plain(known("times")), known("embedding7")));
  nn::TimestepEmbedding weighted(nn::TimestepEmbeddingOptions{8, 100, 10});
  weighted->to(device);
  EXPECT_EQ(weighted(known("times")).count_nonzero().item<int64_t>(), 0);
  nn::load_state(*weighted, {{"weight", known("weight")}});
  EXPECT_TRUE(close(weighted(known("times")), known("weighted")));
}

TEST_P(SmallLayers, AContainersTensorIsLearned) {
  nn::EmbedContainer container(known("values"));
  container->forward().sum().backward();
  EXPECT_TRUE(container->forward().equal(known("values")));
  EXPECT_TRUE(close(container->named_parameters()["tensor"].grad(), torch::ones({3, 2, 5})));
}

TEST_P(SmallLayers, ZeroInitTouchesOnlyLinearLayersAndConvolutions) {
  torch::nn::Sequential network(torch::nn::Linear(2, 2),
                                torch::nn::Conv2d(torch::nn::Conv2dOptions(2, 2, 1).bias(false)),
                                torch::nn::LayerNorm(std::vector<int64_t>{2}));
  network->to(device);
  network->apply([](torch::nn::Module& module) { nn::zero_init(module); });
  for (const auto& item : network->named_parameters())
    EXPECT_EQ(item.value().count_nonzero().item<int64_t>(), item.key() == "2.weight" ? 2 : 0) << item.key();
}

KINETOK_ON_EVERY_DEVICE(SmallLayers);

}  // namespace
}  // namespace kinetok::test
