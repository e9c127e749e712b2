#include "nn/kernel_convolution.h"

#include <torch/csrc/autograd/autograd.h>

#include "support/torch_support.h"

namespace kinetok::test {
namespace {

TEST(KernelConvolution, HasTheValuesAndGradientsOfConv1d) {
  torch::manual_seed(0);
  for (const Convolution& conv :
       {Convolution{}, Convolution{.pad_left = 4, .taps = 3, .dilation = 2, .negative_slope = 0.1},
        Convolution{.pad_left = 1, .pad_right = 1, .taps = 3, .negative_slope = 0},
        Convolution{.pad_left = 5, .taps = 2}, Convolution{.taps = 4}}) {
    const std::vector inputs{torch::randn({7, 13, 19}, torch::requires_grad()),
                             torch::randn({35, 19, conv.taps}, torch::requires_grad()),
                             torch::randn({35}, torch::requires_grad())};
    const torch::Tensor own = nn::convolve_with_kernel(conv, inputs[0], inputs[1], inputs[2]);
    const torch::Tensor padded = torch::constant_pad_nd(inputs[0].transpose(1, 2), {conv.pad_left, conv.pad_right});
    const torch::Tensor wanted =
        torch::leaky_relu(torch::conv1d(padded, inputs[1], inputs[2], 1, torch::IntArrayRef{0}, conv.dilation),
                          conv.negative_slope)
            .transpose(1, 2);
    EXPECT_TRUE(torch::allclose(own, wanted, 1e-4, 1e-4));
    const torch::Tensor pull = torch::randn_like(wanted);
    const auto found = torch::autograd::grad({own}, inputs, {pull});
    const auto expected = torch::autograd::grad({wanted}, inputs, {pull});
    for (size_t i = 0; i < inputs.size(); ++i) EXPECT_TRUE(torch::allclose(found[i], expected[i], 1e-4, 1e-4)) << i;
  }
}

}  // namespace
}  // namespace kinetok::test
