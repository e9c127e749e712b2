// kinetok's residual quantizer as the bottleneck of another LibTorch model, which learns to copy points on a curve.

#include <kinetok/nn/vector_quantization.h>
#include <torch/optim/adam.h>

#include <iostream>

namespace {

struct Autoencoder : torch::nn::Module {
  torch::nn::Linear encoder = register_module("encoder", torch::nn::Linear(16, 8));
  kinetok::nn::ResidualVectorQuantization quantizer = register_module(
      "quantizer", kinetok::nn::ResidualVectorQuantization(kinetok::nn::ResidualVectorQuantizationOptions{
                       .levels = 2, .level = {.dim = 8, .codebook = {.codebook_size = 64}}}));
  torch::nn::Linear decoder = register_module("decoder", torch::nn::Linear(8, 16));
};

torch::Tensor points(int64_t count) { return torch::sin(torch::rand({count, 1}) * torch::arange(16)); }

}  // namespace

int main() try {
  torch::manual_seed(0);
  Autoencoder model;
  torch::optim::Adam optimizer(model.parameters(), 1e-2);

  for (int step = 0; step < 300; ++step) {
    const torch::Tensor batch = points(256);
    const kinetok::nn::Quantized quantized = model.quantizer(model.encoder(batch));
    optimizer.zero_grad();
    (torch::mse_loss(model.decoder(quantized.values), batch) + 0.25 * quantized.loss).backward();
    optimizer.step();
    kinetok::nn::update_codebooks(model);  // codes move here, and not in `forward`
  }

  model.eval();
  const torch::Tensor unseen = points(1000);
  const torch::Tensor tokens = model.quantizer->encode(model.encoder(unseen));  // [1000, 2]
  const torch::Tensor error = torch::mse_loss(model.decoder(model.quantizer->decode(tokens)), unseen);
  std::cout << "variance explained: " << 1 - (error / unseen.var()).item<double>() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
