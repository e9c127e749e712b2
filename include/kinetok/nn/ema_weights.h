#pragma once

#include <torch/nn/module.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kinetok/nn/codebook.h"

namespace kinetok::nn {

/// Tensors by name, as in a `state_dict`.
using State = std::map<std::string, torch::Tensor>;

/// A module's parameters and buffers. They share its memory.
State state_of(const torch::nn::Module& module);
/// Copies `state` into a module. Throws, naming the tensor, if one of the module's is missing or has another shape.
void load_state(torch::nn::Module& module, const State& state);

struct EmaOptions {
  double decay = 0.999;
  /// Limits the decay to (1 + n) / (10 + n) after n updates, so that the random start is soon forgotten.
  bool warm_up = true;
  /// Where the shadow lives. Default: with the model.
  std::optional<torch::Device> device;
};

/// A float32 moving average of a model's weights, codebooks included. The average of a code starts again whenever the
/// code is initialised or replaced. Make it once the model is on its device.
class EmaWeights {
 public:
  explicit EmaWeights(std::shared_ptr<torch::nn::Module> model, const EmaOptions& options = {});

  /// Call it after the optimiser's step and `update_codebooks`.
  void update();
  int64_t updates() const { return updates_; }

  /// The averaged model, whole and consistent, under the model's own names. The tensors are copies.
  State state() const;
  /// Continues from a `state` that was taken after `updates` updates.
  void load(const State& state, int64_t updates);
  /// `module` is the model itself or another of its kind.
  void copy_to(torch::nn::Module& module) const { load_state(module, state()); }

 private:
  struct Average;

  std::shared_ptr<torch::nn::Module> model_;
  EmaOptions options_;
  std::vector<std::shared_ptr<Average>> averages_;  // one for each device that the model is on
  State shadow_;                                    // views of them
  std::vector<std::string> codebook_prefixes_;
  int64_t updates_ = 0;
};

}  // namespace kinetok::nn
