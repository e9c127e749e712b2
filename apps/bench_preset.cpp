#include <ATen/Parallel.h>
#include <torch/utils.h>

#include "base/thread_pool.h"
#include "nn/device.h"
#include "stopwatch.h"
#include "tasks/tasks.h"
#include "tools.h"
#include "train/run.h"
#include "train/stepper.h"

namespace kinetok {

Json run_preset_bench(const std::string& preset, const Json& flags) {
  constexpr int kRounds = 5;
  constexpr int kInARound = 10;  // a GPU works on one step while the next is queued
  Json keys{{"out_dir", "unused"}, {"fit_windows", 4096}, {"kmeans_iters", 2}};
  keys.update(flags);
  const Config config = train::resolve_config(task_types(), preset, keys, /*resume=*/false);
  const auto loop = config.read<train::LoopOptions>();
  const torch::Device device = nn::choose_device(loop.device);
  at::set_num_threads(thread_count(static_cast<int>(loop.threads)));
  torch::manual_seed(0);
  const std::unique_ptr<train::Task> task = train::type_of(task_types(), config.read<train::ArchOptions>().arch)
                                                .make({config, std::nullopt, dist::single_process(), device});
  Json result{{"shape", preset}, {"device", loop.device}, {"threads", at::get_num_threads()}};
  data::Position position;
  result["windows_per_s"] = static_cast<double>(kInARound * loop.samples()) / median_seconds(kRounds, [&] {
                              for (int i = 0; i < kInARound; ++i) position = task->batch(position).after;
                            });
  train::Stepper stepper(loop, *task, dist::single_process(), device);
  stepper.start();
  result["train_step_ms"] = 1e3 / kInARound * median_seconds(kRounds, [&] {
                              for (int i = 0; i < kInARound; ++i) stepper.advance();
                              nn::synchronize(device);
                            });
  return result;
}

}  // namespace kinetok
