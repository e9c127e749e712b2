#pragma once

#include <future>

#include "kinetok/nn/ema_weights.h"
#include "train/optimizer.h"
#include "train/task.h"

namespace kinetok::train {

/// What all ranks know about the latest steps. They agree on it.
struct Health {
  bool stop_requested = false;
  int64_t skipped = 0;          // steps, since the run was started or resumed
  int64_t longest_streak = 0;   // of skipped steps
  bool loss_was_finite = true;  // in the last skipped step, so that only its gradient was not
};

/// Everything that a training step changes, and the step itself. A step reads nothing back from the device.
class Stepper {
 public:
  Stepper(LoopOptions loop, Task& task, dist::Group& group, torch::Device device);

  /// Gives every rank rank 0's weights, and initialises any codebook that is not yet, from as many batches as it takes.
  void start();
  void advance(bool request_stop = false) {
    prepare_step(request_stop);
    run_step();
  }
  /// The two halves of `advance`. The first puts all that differs between steps into tensors that stay in place. The
  /// second runs the same operators on the same tensors every time, as capturing it in a CUDA graph needs.
  void prepare_step(bool request_stop);
  void run_step();
  int64_t step() const { return step_; }

  /// These two read from the device. The metrics are means over the steps since the last call.
  Health health() const;
  std::map<std::string, double> take_metrics();

  const nn::EmaWeights& ema() const { return ema_; }

  /// Adds weights, averaged weights, the optimiser and the position in the data to a checkpoint, or takes them from it.
  void save(ModelFile& checkpoint) const;
  void restore(const ModelFile& checkpoint);

 private:
  void fetch_batch();
  void accumulate_gradients(const torch::Tensor& sums);
  void settle_batch_norms(const torch::Tensor& before, const torch::Tensor& accept);

  LoopOptions loop_;
  Task& task_;
  dist::Group& group_;
  torch::Device device_;
  std::shared_ptr<torch::nn::Module> model_;
  FlatAdamW optimizer_;
  nn::EmaWeights ema_;
  std::vector<torch::Tensor> norm_statistics_;  // the running means and variances of batch norms
  int64_t step_ = 0;
  data::Position position_;

  std::vector<torch::Tensor> batch_;  // on the device
  torch::Tensor metric_sums_;
  torch::Tensor streak_;
  torch::Tensor longest_streak_;
  torch::Tensor skipped_;
  torch::Tensor skipped_loss_;
  std::future<StepBatch> upcoming_;
};

}  // namespace kinetok::train
