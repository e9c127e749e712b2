#include <torch/csrc/autograd/autograd.h>

#include <torch/library.h>

#include "kinetok/nn/residual_stack.h"
#include "kinetok/nn/vector_quantization.h"
#include "support/torch_support.h"

namespace kinetok::test {
namespace {

/// A stack does not know what a class derived from its quantizer does, and so takes these a level at a time.
struct Unfused : nn::EmaQuantizerImpl {
  using EmaQuantizerImpl::EmaQuantizerImpl;
};

template <class Quantizer>
nn::ResidualStack made_stack(bool commit_all_levels, torch::Device device) {
  torch::manual_seed(0);
  nn::ResidualStackOptions options{{0, 1, 0, 1, 0, 1, 0, 0, 0}, {}, /*gains=*/true, commit_all_levels};
  for (const auto& [width, group] : {std::pair{3, 0}, {2, 1}, {2, 0}, {3, 1}, {1, 0}}) {
    const nn::CodebookOptions codebook{.dim = width, .codebook_size = 40, .decay = 0.7, .dead_code_ratio = 0.6};
    options.levels.push_back({std::make_shared<Quantizer>(codebook), group});
  }
  nn::ResidualStack stack(options);
  stack->fit(torch::randn({900, 9}));
  stack->to(device);
  return stack;
}

using FusedLevels = OnDevice;

TEST_P(FusedLevels, TrainAsLevelsDoOneAtATime) {
  for (const bool commit_all_levels : {false, true}) {
    std::array stacks{made_stack<nn::EmaQuantizerImpl>(commit_all_levels, device),
                      made_stack<Unfused>(commit_all_levels, device)};
    for (int step = 0; step < 6; ++step) {
      const torch::Tensor x = torch::randn({5, 7, 9}).to(device).requires_grad_();
      const nn::BatchInfo info{(torch::rand({5, 7}) < 0.8).to(device, torch::kFloat), torch::rand({5, 7}).to(device)};
      const torch::Tensor kept = torch::tensor({1.0, 2.0, 3.0, 5.0, 9.0}).view({5, 1}).to(device);
      const torch::Tensor weights = torch::randn({9}).to(device);
      std::array<nn::State, 2> results;
      for (size_t i = 0; i < 2; ++i) {
        const nn::Quantized out = stacks[i]->forward(x, info, kept);
        results[i] = {{"values", out.values},
                      {"ids", out.ids},
                      {"loss", out.loss},
                      {"through", torch::autograd::grad({(out.values * weights).sum()}, {x}, {}, true).front()},
                      {"pull", torch::autograd::grad({out.loss}, {x}).front()}};
        nn::update_codebooks(*stacks[i]);
      }
      expect_close(results[0], results[1], 1e-4);
      expect_close(nn::state_of(*stacks[0]), nn::state_of(*stacks[1]), 1e-4);
    }
  }
}

TEST_P(FusedLevels, FollowTheirModuleWhenItIsLoadedOrMoved) {
  nn::ResidualStack trained = made_stack<nn::EmaQuantizerImpl>(false, device);
  nn::ResidualStack loaded = made_stack<nn::EmaQuantizerImpl>(false, device);
  const torch::Tensor x = torch::randn({200, 9}).to(device);
  const torch::Tensor before = loaded->encode(x);
  for (int step = 0; step < 3; ++step) {
    trained(x * 3);
    nn::update_codebooks(*trained);
  }
  for (const auto& [name, tensor] : nn::state_of(*loaded)) tensor.set_(nn::state_of(*trained).at(name).clone());
  EXPECT_FALSE(close(trained->encode(x), before, 0));
  EXPECT_TRUE(close(loaded->encode(x), trained->encode(x), 0));
  loaded->to(torch::kCPU);
  EXPECT_TRUE(close(loaded->encode(x.cpu()), trained->encode(x), 0));
}

KINETOK_ON_EVERY_DEVICE(FusedLevels);

/// Runs the CPU's search, and spoils one of its outputs.
struct FaultyKernel {
  static inline size_t spoilt = 0;

  static void run(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
    for (c10::IValue& value : *stack) {
      if (value.isTensor()) value = value.toTensor().cpu();
    }
    op.callBoxed(stack);
    std::vector<torch::Tensor> found = stack->back().toTensorVector();
    found.at(spoilt).view(-1)[1] += 1;
    for (torch::Tensor& tensor : found) tensor = tensor.cuda();
    stack->back() = found;
  }
};

TEST(GpuSearch, AKernelThatDiffersFromAtenIsNamedAndLeftOut) {
  KINETOK_NEEDS_CUDA();
  const torch::Tensor x = torch::randn({50, 9});
  const torch::Tensor right = made_stack<nn::EmaQuantizerImpl>(false, torch::kCPU)->encode(x);
  const auto complaint = [&] {
    testing::internal::CaptureStderr();
    EXPECT_TRUE(close(made_stack<nn::EmaQuantizerImpl>(false, torch::kCUDA)->encode(x.cuda()), right, 0));
    return testing::internal::GetCapturedStderr();
  };
  EXPECT_EQ(complaint(), "");
  torch::Library faulty(torch::Library::IMPL, "kinetok", c10::DispatchKey::CUDA, __FILE__, __LINE__);
  faulty.impl("search_levels", torch::CppFunction::makeFromBoxedFunction<FaultyKernel::run>());
  for (FaultyKernel::spoilt = 0; FaultyKernel::spoilt < 5; ++FaultyKernel::spoilt)
    EXPECT_THAT(complaint(), HasSubstr("warning: using ATen's slower operators")) << FaultyKernel::spoilt;
}

}  // namespace
}  // namespace kinetok::test
