#include "train/bench_quantizer.h"

#include <ATen/Parallel.h>

#include "kinetok/nn/ema_weights.h"
#include "kinetok/nn/vector_quantization.h"
#include "runtime/pipeline.h"
#include "train/device.h"
#include "train/stopwatch.h"
#include "train/tensors.h"

namespace kinetok::train {

Json bench_quantizer(const Config& config, torch::Device device) {
  constexpr int64_t kVectors = 10'000;
  constexpr int kSteps = 15;
  const int64_t width = config.output_emb_width;
  nn::ResidualVectorQuantization module(
      nn::ResidualVectorQuantizationOptions{config.depth, {width, {.codebook_size = config.code_dim}}});
  module->to(device);
  const auto draw = [&] {
    return torch::randn({config.batch_size, config.max_seq_length, width}, torch::device(device));
  };
  const auto step = [&](const torch::Tensor& latents) {
    const nn::Quantized output = module(latents.detach().requires_grad_());
    (output.values.sum() + output.loss).backward();
    nn::update_codebooks(*module);
    synchronize(device);
  };
  while (!nn::codebooks_ready(*module)) step(draw());
  std::vector<torch::Tensor> batches(kSteps + 1);
  std::ranges::generate(batches, draw);
  size_t next = 0;
  Json result{{"quantizer_step_ms", 1e3 * median_seconds(kSteps, [&] { step(batches[next++]); })}};

  Quantizer quantizer{.width = width};
  const nn::State state = nn::state_of(*module);
  for (int64_t index = 0; index < config.depth; ++index) {
    Level& level = quantizer.levels.emplace_back();
    level.codes = to_array(state.at(concat("layers.", index, "._codebook.embed")));
    level.distances = {level.codes.data(), config.code_dim, width};
  }
  const Array<float> latents = to_array(torch::randn({kVectors, width}));
  Tokens ids({kVectors, config.depth});
  ThreadPool pool(at::get_num_threads());
  let_torch_threads_sleep();
  for (const int64_t beam : {1, 4}) {
    const auto encode = [&](int64_t begin, int64_t end) {
      Array<float> residuals = latents.slice(begin, end);
      quantizer.search(residuals.data(), end - begin, config.depth, beam, ids.row(begin).data());
    };
    result[concat("quantizer_beam", beam, "_vectors_per_s")] =
        kVectors / median_seconds(3, [&] { pool.run(kVectors, kRowsPerTask, encode); });
  }
  return result;
}

}  // namespace kinetok::train
