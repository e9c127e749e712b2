#include <ATen/Parallel.h>
#include <torch/utils.h>

#include "base/thread_pool.h"
#include "clips/array_representation.h"
#include "kernels/instruction_set.h"
#include "runtime/network.h"
#include "train/bench_quantizer.h"
#include "train/codec_task.h"
#include "train/commands.h"
#include "train/device.h"
#include "train/stepper.h"
#include "train/stopwatch.h"
#include "train/tensors.h"

namespace kinetok::train {
namespace {

constexpr int64_t kBenchFrames = 20'000;

Config bench_config(const std::string& shape) {
  // Features, latent width, codes, levels, batch, window.
  const std::map<std::string, std::array<int64_t, 6>> shapes{
      {"pose", {104, 64, 1024, 4, 64, 20}}, {"mesh", {338, 128, 128, 4, 64, 64}}, {"wide", {263, 512, 512, 3, 32, 64}}};
  Config config;
  std::tie(config.nb_joints, config.output_emb_width, config.code_dim, config.depth, config.batch_size,
           config.max_seq_length) = std::tuple_cat(shapes.at(shape));
  // As in the PyTorch code that this is compared with: k-means on one batch, and no velocity loss.
  config.kmeans_samples = 1;
  config.loss_vel = 0;
  config.lr = 1e-3;
  config.warm_up_iter = 0;
  return config;
}

void time_inference(const Model& model, const Config& config, const Array<float>& clip, Json& result) {
  const StreamOptions options{.threads = at::get_num_threads()};
  Encoder encoder(model, options);
  Decoder decoder(model, options);
  const std::span<const int32_t> ids = encoder.push(clip.values());
  const Tokens tokens({kBenchFrames, config.depth}, {ids.begin(), ids.end()});
  const auto rate = [](const auto& work) { return kBenchFrames / median_seconds(5, work); };
  if (config.device == "cpu") {
    result["encode_frames_per_s"] = rate([&] { encoder.push(clip.values()); });
    result["decode_frames_per_s"] = rate([&] { decoder.push(tokens.values()); });
  } else {
    const std::unique_ptr<Engine> engine = make_torch_engine(model, config.device);
    result["encode_frames_per_s"] = rate([&] { engine->encode({&clip}, options); });
    result["decode_frames_per_s"] = rate([&] { engine->decode({&tokens}, options); });
  }
  int64_t frame = 0;
  result["one_frame_us"] = 1e6 * median_seconds(201, [&] { encoder.push(clip.row(frame++)); });
}

}  // namespace

Json run_bench(const std::string& shape, const Json& flags) {
  Config config = bench_config(shape);
  set_keys(config, flags);
  const torch::Device device = choose_device(config.device, 0);
  at::set_num_threads(thread_count(static_cast<int>(config.threads)));
  torch::manual_seed(0);
  const int64_t width = config.nb_joints.value_or(1);
  const Array<float> clip = to_array(torch::randn({kBenchFrames, width}));
  const auto features = std::make_shared<data::FeatureSet>();
  features->representation = std::make_shared<ArrayRepresentation>(ArrayLayout{{width}});
  features->mean.assign(width, 0);
  features->scale.assign(width, 1);
  features->train = features->val = {clip.values()};
  const std::unique_ptr<Task> task = make_codec_task(config, features, dist::single_process(), device);
  Stepper stepper(config, *task, dist::single_process(), device);

  Json result{{"shape", shape},
              {"device", config.device},
              {"threads", at::get_num_threads()},
              {"instruction_set", kernels::instruction_set()}};
  result["kmeans_init_s"] = seconds_of([&] {
    stepper.start();
    synchronize(device);
  });
  result["train_step_ms"] = 1e3 * median_seconds(15, [&] {
                              stepper.advance();
                              synchronize(device);
                            });
  const torch::Tensor square = torch::randn({2048, 2048}, torch::device(device));
  result["sgemm_gflops"] = 2e-9 * 2048 * 2048 * 2048 / median_seconds(5, [&] {
                             square.mm(square);
                             synchronize(device);
                           });

  ModelFile file = task->describe();
  store_state(nn::state_of(*task->model()), "", file.tensors);
  let_torch_threads_sleep();
  time_inference(Network::build(file), config, clip, result);
  result.update(bench_quantizer(config, device));
  return result;
}

}  // namespace kinetok::train
