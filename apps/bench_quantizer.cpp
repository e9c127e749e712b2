#include "bench_quantizer.h"

#include <ATen/Parallel.h>

#include "kinetok/nn/ema_weights.h"
#include "kinetok/nn/vector_quantization.h"
#include "nn/architectures/options.h"
#include "nn/device.h"
#include "nn/tensors.h"
#include "runtime/pipeline.h"
#include "stopwatch.h"
#include "train/options.h"

namespace kinetok {

Json bench_quantizer(const Config& config, torch::Device device) {
  constexpr int64_t kVectors = 10'000;
  constexpr int kSteps = 15;
  const int64_t width = config.read<nn::LatentOptions>().width;
  const int64_t depth = config.read<nn::QuantizerOptions>().depth;
  const Shape shape{config.read<train::LoopOptions>().batch_size, config.read<train::WindowOptions>().max_seq_length,
                    width};
  nn::ResidualVectorQuantization module(
      nn::ResidualVectorQuantizationOptions{depth, {width, {.codebook_size = config.read<nn::CodeOptions>().codes}}});
  module->to(device);
  const auto draw = [&] { return torch::randn(shape, torch::device(device)); };
  const auto step = [&](const torch::Tensor& latents) {
    const nn::Quantized output = module(latents.detach().requires_grad_());
    (output.values.sum() + output.loss).backward();
    nn::update_codebooks(*module);
    nn::synchronize(device);
  };
  while (!nn::codebooks_ready(*module)) step(draw());
  std::vector<torch::Tensor> batches(kSteps + 1);
  std::ranges::generate(batches, draw);
  size_t next = 0;
  Json result{{"quantizer_step_ms", 1e3 * median_seconds(kSteps, [&] { step(batches[next++]); })}};

  const nn::State state = nn::state_of(*module);
  std::vector<Level> levels(depth);
  for (int64_t index = 0; index < depth; ++index)
    levels[index].codes = nn::to_array(state.at(concat("layers.", index, "._codebook.embed")));
  const Quantizer quantizer(width, levels);
  const Array<float> latents = nn::to_array(torch::randn({kVectors, width}));
  Tokens ids({kVectors, depth});
  ThreadPool pool(at::get_num_threads());
  let_torch_threads_sleep();
  for (const int64_t beam : {1, 4}) {
    const auto encode = [&](int64_t begin, int64_t end) {
      Array<float> residuals = latents.slice(begin, end);
      quantizer.search(residuals.data(), end - begin, depth, beam, ids.row(begin).data());
    };
    result[concat("quantizer_beam", beam, "_vectors_per_s")] =
        kVectors / median_seconds(3, [&] { pool.run(kVectors, kRowsPerTask, encode); });
  }
  return result;
}

}  // namespace kinetok
