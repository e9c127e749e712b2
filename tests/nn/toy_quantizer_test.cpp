#include "nn/architectures/quantizer.h"
#include "support/toy_support.h"

namespace kinetok::test {
namespace {

/// Rounds one value to -1, 0 or 1.
class Ternary : public nn::QuantizerImpl {
 public:
  Ternary() : QuantizerImpl(1, 3) {}

  torch::Tensor encode(const torch::Tensor& x) override {
    return (checked(x).squeeze(-1).round().clamp(-1, 1) + 1).to(torch::kLong);
  }
  torch::Tensor decode(const torch::Tensor& ids) override { return ids.unsqueeze(-1).to(torch::kFloat) - 1; }
  nn::Quantized forward(const torch::Tensor& x, const nn::BatchInfo& /*info*/) override {
    const torch::Tensor ids = encode(x);
    return {x + (decode(ids) - x).detach(), ids, (x - decode(ids)).square().mean()};
  }
};

nn::MadeLevel make_ternary(const Config& /*config*/, int64_t /*width*/) {
  return {std::make_shared<Ternary>(), {.search = Search::kThresholds, .digits = {{{-0.5, 0.5}, {-1, 0, 1}}}}};
}

TEST(ToyQuantizer, TrainsAndRunsInTheRuntime) {
  const Registered added(nn::quantizer_types(), {"ternary", make_ternary});
  EXPECT_LT(error_after_training({{"quantizer", "ternary"},
                                  {"arch", "strided"},
                                  {"stride", 1},
                                  {"init", "pca"},
                                  {"freeze_basis", true},
                                  {"decoder_blocks", 1},
                                  {"depth", 10}}),
            0.1);
}

}  // namespace
}  // namespace kinetok::test
