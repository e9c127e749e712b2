#include "nn/architectures/architecture.h"
#include "nn/conv_stack.h"
#include "support/toy_support.h"

namespace kinetok::test {
namespace {

struct HoldOptions {
  static constexpr const char* kTopic = "The model";

  int64_t frames = 1;

  void declare(KeyList& list) { list.add("hold_frames", frames, "frames that share a token", {1, 8}); }
};

/// One linear layer each way, and each decoded frame held for a whole step.
nn::Architecture make_hold(const Config& config, const nn::FeatureShape& features) {
  const int64_t frames = config.read<HoldOptions>().frames;
  const std::vector<int64_t> latent(config.read<nn::LatentOptions>().width);
  const std::vector<nn::ConvLayer> down{{Convolution{.name = "in", .taps = frames, .stride = frames}, latent}};
  const std::vector<nn::ConvLayer> up{{Convolution{.name = "out"}, features.parts}, {Repeat{frames}, features.parts}};
  nn::Architecture network = nn::stacked_network(config, features, down, up).network;
  network.fit = nn::fit_codes(network, frames);
  return network;
}

TEST(ToyArchitecture, TrainsWithItsOwnKeyAndRunsInTheRuntime) {
  const Registered added(nn::architecture_types(), {"hold", make_hold, {key_owner<HoldOptions>()}});
  EXPECT_LT(error_after_training({{"arch", "hold"}, {"hold_frames", 2}, {"code_dim", 32}}), 0.2);
}

}  // namespace
}  // namespace kinetok::test
