#pragma once

#include <torch/nn/module.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kinetok/export.h"
#include "kinetok/nn/codebook.h"

namespace kinetok::nn {

/// Tensors by name, as in a `state_dict`.
using State = std::map<std::string, torch::Tensor>;

/// The parameters and buffers of `module`. The tensors share the module's memory.
KINETOK_EXPORT State state_of(const torch::nn::Module& module);
/// Copies `state` into `module`. Throws, naming the tensor, if `state` lacks one or has it in another shape.
KINETOK_EXPORT void load_state(torch::nn::Module& module, const State& state);

struct EmaOptions {
  double decay = 0.999;
  /// Limits the decay to (1 + n) / (10 + n) after n updates, so that the initial weights are soon forgotten.
  bool warm_up = true;
  std::optional<torch::Device> device;  ///< where the average is stored; by default on the model's device
};

/// A float32 exponential moving average (EMA) of the weights of `model`, codebooks included. A code's average restarts
/// whenever the code is initialised or replaced. Construct it after moving the model to its device.
class KINETOK_EXPORT EmaWeights {
 public:
  explicit EmaWeights(std::shared_ptr<torch::nn::Module> model, const EmaOptions& options = {});

  /// Adds the current weights to the average. Call it after the optimiser's step and `update_codebooks`.
  void update();
  int64_t updates() const { return updates_; }

  /// A copy of the model's complete state, with the averaged weights in place of the current ones.
  State state() const;
  /// Continues from a `state` that was taken after `updates` updates.
  void load(const State& state, int64_t updates);
  /// Loads the averaged weights into `module`: the model itself, or another with the same architecture.
  void copy_to(torch::nn::Module& module) const { load_state(module, state()); }

 private:
  struct Average;

  std::shared_ptr<torch::nn::Module> model_;
  EmaOptions options_;
  std::vector<std::shared_ptr<Average>> averages_;  // one for each device that the model is on
  State shadow_;                                    // views into `averages_`
  std::vector<std::string> codebook_prefixes_;
  int64_t updates_ = 0;
};

}  // namespace kinetok::nn
