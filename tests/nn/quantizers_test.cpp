#include <torch/csrc/autograd/autograd.h>
#include "kinetok/nn/residual_stack.h"
#include "support/torch_support.h"

namespace kinetok::test {
namespace {

class Quantizers : public OnDevice {
 protected:
  std::map<std::string, std::shared_ptr<nn::QuantizerImpl>> reference_ones() {
    const auto dot = std::make_shared<nn::DotProductQuantizerImpl>(20, 6);
    nn::load_state(*dot, {{"embedding.weight", expected["weight"]}});
    dot->to(device);
    return {{"dot", dot},
            {"lfq", std::make_shared<nn::LookupFreeQuantizerImpl>(6)},
            {"fsq", std::make_shared<nn::FiniteScalarQuantizerImpl>()}};
  }

  nn::State expected = golden("quantizers");
};

TEST_P(Quantizers, MatchTheReferenceOnImagesAndVideos) {
  for (const auto& [name, quantizer] : reference_ones()) {
    for (const char* layout : {"image", "video"}) {
      const torch::Tensor ids = quantizer->quantize(expected[layout].to(device));
      EXPECT_TRUE(close(ids, expected[concat(name, ".", layout, ".ids")], 0)) << name;
      EXPECT_TRUE(close(quantizer->dequantize(ids), expected[concat(name, ".", layout, ".codes")])) << name;
    }
    EXPECT_THAT(error_of([&] { quantizer->encode(torch::zeros({3, 5})); }), HasSubstr("[..., 6]"));
  }
}

TEST_P(Quantizers, IdsStayExactUnderBfloat16) {
  const torch::Tensor x = torch::randn({500, 6}).to(device, torch::kBFloat16);
  for (const auto& [name, quantizer] : reference_ones()) {
    const torch::Tensor ids = quantizer->encode(x.to(torch::kFloat));
    const nn::AutocastGuard autocast(device, true);
    EXPECT_TRUE(quantizer->forward(x, {}).ids.equal(ids)) << name;
  }
  nn::FiniteScalarQuantizer fsq;
  fsq->to(torch::kBFloat16);
  const torch::Tensor all = torch::arange(fsq->size(), device);
  EXPECT_TRUE(fsq->ids_of_codes(fsq->decode(all).to(torch::kBFloat16)).equal(all));
  EXPECT_FALSE(fsq->encode(fsq->decode(all)).equal(all));
}

TEST_P(Quantizers, GiveTheirCodesAndPassGradients) {
  for (const auto& [name, quantizer] : reference_ones()) {
    const torch::Tensor x = torch::randn({40, 6}, device).requires_grad_();
    const nn::Quantized result = quantizer->forward(x, {});
    EXPECT_TRUE(close(result.values, quantizer->decode(result.ids))) << name;
    result.values.sum().backward();
    EXPECT_GT(x.grad().min().item<float>(), name == "fsq" ? 0 : 0.999) << name;
  }
}

TEST_P(Quantizers, TheEntropyLossPrefersSureAndVariedBits) {
  const auto entropy = [&](const torch::Tensor& x) {
    const auto loss = [&](double weight) { return nn::LookupFreeQuantizer(4, weight)->forward(x.to(device), {}).loss; };
    return (loss(1) - loss(0)).item<double>();
  };
  const torch::Tensor varied = torch::randn({256, 4}).sign() * 3;
  EXPECT_NEAR(entropy(varied), -4 * std::log(2), 0.05);
  EXPECT_NEAR(entropy(varied.abs()), 0, 0.01);
  EXPECT_NEAR(entropy(varied / 1000), 0, 0.01);
}

TEST_P(Quantizers, AStacksDeeperCommitmentsHaveAGradientOnlyOnRequest) {
  const auto gradients = [&](bool all_levels) {
    torch::manual_seed(1);
    const auto level = [] {
      return nn::StackLevel{std::make_shared<nn::EmaQuantizerImpl>(nn::CodebookOptions{.dim = 4, .codebook_size = 8})};
    };
    nn::ResidualStack stack(nn::ResidualStackOptions{
        .column_groups = {0, 0, 0, 0}, .levels = {level(), level()}, .commit_all_levels = all_levels});
    stack->fit(torch::randn({500, 4}));
    stack->to(device);
    const torch::Tensor x = torch::randn({20, 4}).to(device).requires_grad_();
    const nn::Quantized quantized = stack->forward(x);
    return std::pair(torch::autograd::grad({quantized.loss}, {x}, {}, /*retain_graph=*/true)[0],
                     torch::autograd::grad({quantized.values.sum()}, {x}, {}, /*retain_graph=*/true)[0]);
  };
  const auto [first, first_values] = gradients(false);
  const auto [all, all_values] = gradients(true);
  EXPECT_GT(all.norm().item<double>(), 1.2 * first.norm().item<double>());
  EXPECT_TRUE(all_values.allclose(first_values));
}

TEST_P(Quantizers, AFittedStackSpendsItsLevelsWhereTheVarianceIs) {
  nn::ResidualStackOptions options{.column_groups = {0, 0, 0, 0, 0, 1}, .gains = true};
  for (const int64_t group : {0, 1, 0, 0}) {
    options.levels.push_back({std::make_shared<nn::EmaQuantizerImpl>(nn::CodebookOptions{1, 4}), group});
  }
  nn::ResidualStack stack(options);
  stack->to(device);
  stack->eval();
  const torch::Tensor x = (torch::randn({4000, 6}) * torch::tensor({0.01, 1.0, 0.01, 5.0, 0.01, 0.001})).to(device);
  stack->fit(x);
  const nn::State state = nn::state_of(*stack);
  const auto column = [&](int level) { return state.at(concat("layers.", level, ".columns")).item<int>(); };
  EXPECT_THAT((std::array{column(0), column(1), column(2), column(3)}), testing::ElementsAre(3, 5, 3, 1));

  const torch::Tensor ids = stack->encode(x);
  EXPECT_LT((stack->decode(ids) - x).norm().item<double>(), 0.2 * x.norm().item<double>());
  EXPECT_TRUE(stack->encode(x, 2).equal(ids.slice(1, 0, 2)));
  EXPECT_TRUE(close(stack->forward(x, {}, torch::full({1}, 2, device)).values, stack->decode(ids.slice(1, 0, 2))));
}

TEST_P(Quantizers, ALevelForOutliersLowersTheLargestError) {
  // Column 0 has most of the variance, and column 1 a rare jump.
  torch::Tensor x = torch::randn({4000, 2}) * torch::tensor({1.0, 0.01});
  x.slice(0, 0, 4000, /*step=*/100).select(1, 1).fill_(8);
  x = x.to(device);
  const auto largest_error = [&](bool for_outliers) {
    const auto level = std::make_shared<nn::EmaQuantizerImpl>(nn::CodebookOptions{1, 8});
    nn::ResidualStack stack(nn::ResidualStackOptions{{0, 0}, {{level, 0, for_outliers}}});
    stack->to(device);
    stack->fit(x);
    return (stack->decode(stack->encode(x)) - x).abs().max().item<double>();
  };
  EXPECT_EQ(largest_error(false), 8);
  EXPECT_LT(largest_error(true), 5);
}

KINETOK_ON_EVERY_DEVICE(Quantizers);

}  // namespace
}  // namespace kinetok::test
