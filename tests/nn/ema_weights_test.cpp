#include "kinetok/nn/vector_quantization.h"
#include "support/torch_support.h"

namespace kinetok::test {
namespace {

using Ema = OnDevice;

TEST_P(Ema, AveragesInFloat32AndCopiesBack) {
  const torch::NoGradGuard no_grad;
  torch::nn::Linear model(1, 1);
  model->to(device, torch::kBFloat16);
  model->weight.fill_(1);
  nn::EmaWeights ema(model.ptr(), {.decay = 0.999, .warm_up = false, .device = torch::kCPU});
  model->weight.fill_(2);
  for (int i = 0; i < 693; ++i) ema.update();  // each change is too small for bfloat16
  EXPECT_NEAR(ema.state()["weight"].item<float>(), 1.5, 1e-3);
  EXPECT_TRUE(ema.state()["weight"].is_cpu());
  ema.copy_to(*model);
  EXPECT_EQ(model->weight.item<float>(), 1.5);
}

TEST_P(Ema, WarmsUpAndContinuesFromASavedState) {
  const torch::NoGradGuard no_grad;
  torch::nn::Linear model(1, 1);
  model->to(device);
  model->weight.fill_(0);
  nn::EmaWeights ema(model.ptr());
  model->weight.fill_(1);
  ema.update();
  EXPECT_NEAR(ema.state()["weight"].item<float>(), 0.9, 1e-6);

  nn::EmaWeights resumed(model.ptr());
  resumed.load(ema.state(), ema.updates());
  ema.update();
  resumed.update();
  expect_close(resumed.state(), ema.state(), 0);
  EXPECT_THAT(error_of([&] { resumed.load({}, 0); }), HasSubstr("'bias' is missing"));
}

TEST_P(Ema, ACodesAverageRestartsWhenItIsPlacedAnew) {
  nn::EuclideanCodebook codebook(nn::CodebookOptions{.dim = 1, .codebook_size = 2, .decay = 0.5});
  codebook->to(device);
  nn::EmaWeights ema(codebook.ptr(), {.warm_up = false});
  const auto step = [&](float a, float b) {
    codebook(torch::tensor({{a}, {b}}).to(device));
    nn::update_codebooks(*codebook);
    ema.update();
    return std::get<0>(ema.state()["embed"].view(-1).sort());
  };
  EXPECT_TRUE(close(step(-100, 100), torch::tensor({-100, 100})));
  for (int i = 0; i < 8; ++i) step(100, 100);
  EXPECT_TRUE(close(step(100, 100), torch::tensor({100, 100}), 1e-3));

  nn::State state = ema.state();
  EXPECT_TRUE(close(state["embed_avg"], state["embed"] * state["cluster_size"].unsqueeze(1)));
  EXPECT_EQ(state["inited"].item<float>(), 1);
}

KINETOK_ON_EVERY_DEVICE(Ema);

}  // namespace
}  // namespace kinetok::test
