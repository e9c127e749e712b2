#pragma once

#include <torch/nn/module.h>

#include <string>
#include <vector>

namespace kinetok::nn {

/// One of the runtime's operations (see its `Convolution`). It is padded on the left so as to keep the length.
struct ConvLayer {
  std::string name;
  std::vector<int64_t> parts;  // of each output channel; it sees only the input channels of the same part
  int64_t taps = 1;
  int64_t dilation = 1;
  int64_t stride = 1;
  int64_t upsample = 1;
  double negative_slope = 1;
  int64_t residual = 0;
  bool mute_padding = false;

  int64_t pad_left() const { return (taps - 1) * dilation + 1 - stride; }
};

/// Convolutions over time on [B, T, C], as matrix products. The last layer of each residual block starts at zero.
class ConvStack : public torch::nn::Module {
 public:
  ConvStack(const std::vector<int64_t>& input_parts, std::vector<ConvLayer> layers);

  torch::Tensor forward(torch::Tensor x);
  const std::vector<ConvLayer>& layers() const { return layers_; }

  /// `weight` is [taps * inputs, outputs], tap by tap.
  void assign(const std::string& layer, const torch::Tensor& weight, const torch::Tensor& bias);
  void freeze(const std::string& layer);

 private:
  struct Weights {
    torch::Tensor weight;
    torch::Tensor bias;
    torch::Tensor mask;  // undefined if there is one part
  };

  const Weights& weights_of(const std::string& layer) const;

  std::vector<ConvLayer> layers_;
  std::vector<Weights> weights_;
};

}  // namespace kinetok::nn
