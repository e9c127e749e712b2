#include "kinetok/nn/temporal_lifter.h"

#include "support/torch_support.h"

namespace kinetok::test {
namespace {

class LifterNetwork : public OnDevice {
 protected:
  nn::TemporalLifter recorded_network(bool causal) const {
    nn::TemporalLifter network(nn::TemporalLifterOptions{4, 5, 6, {3, 5, 3}, causal, 0});
    nn::load_state(*network, golden("lifter", "weights."));
    network->to(device);
    return network;
  }

  nn::State known = golden("lifter");
};

TEST_P(LifterNetwork, MatchesVideoPose3dOnWholeClips) {
  for (const bool causal : {false, true}) {
    nn::TemporalLifter network = recorded_network(causal);
    network->eval();
    EXPECT_EQ(nn::state_of(*network).size(), golden("lifter", "weights.").size());
    EXPECT_EQ(network->pad(), 22);
    EXPECT_EQ(network->causal_shift(), causal ? 22 : 0);
    const torch::Tensor keypoints = known["keypoints"].to(device);
    const torch::Tensor& expected = known[causal ? "causal" : "centred"];
    EXPECT_TRUE(close(network(keypoints), expected));
    EXPECT_TRUE(close(network(keypoints.narrow(1, 2, 45)), expected.narrow(1, 2, 1)));
  }
}

TEST_P(LifterNetwork, MatchesItsStridedModelInTraining) {
  for (const std::string name : {"centred", "causal"}) {
    nn::TemporalLifter network = recorded_network(name == "causal");
    const torch::Tensor poses = network(known["keypoints"].narrow(1, 0, 45).to(device));
    EXPECT_TRUE(close(poses, known[name + "_training"]));
    (poses * torch::arange(poses.numel()).cos().view(poses.sizes()).to(device)).sum().backward();
    const nn::State state = nn::state_of(*network);
    EXPECT_TRUE(close(state.at("expand_conv.weight").grad(), known[name + "_gradient"]));
    EXPECT_TRUE(close(state.at("layers_bn.0.running_var"), known[name + "_variance"]));
  }
}

TEST_P(LifterNetwork, RefusesEvenFiltersAndShortClips) {
  EXPECT_THAT(error_of([] { nn::TemporalLifterImpl({.filter_widths = {3, 4}}); }), HasSubstr("odd"));
  EXPECT_THAT(error_of([&] { recorded_network(false)(torch::zeros({2, 44, 4, 2})); }), HasSubstr("at least 45 frames"));
}

KINETOK_ON_EVERY_DEVICE(LifterNetwork);

}  // namespace
}  // namespace kinetok::test
