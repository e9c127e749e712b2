#pragma once

#include <memory>
#include <vector>

#include "kinetok/base/array.h"
#include "kinetok/runtime/stream.h"

namespace kinetok {

/// Runs a model's network on whole clips, several at a time. Its inputs have been checked.
class Engine {
 public:
  virtual ~Engine() = default;

  /// [frames, features] to [steps, levels].
  virtual std::vector<Tokens> encode(const std::vector<const Array<float>*>& clips, const StreamOptions& options) = 0;
  /// [steps, levels] to [steps * stride, features]. Each clip has its own number of levels.
  virtual std::vector<Array<float>> decode(const std::vector<const Tokens*>& clips, const StreamOptions& options) = 0;
  /// Whether an `Encoder` gives the same tokens, so that a long clip can be streamed through one instead.
  virtual bool is_runtime() const { return false; }
};

/// The runtime. `chunk` is how many frames it is fed at a time (0: all), which changes no token.
std::unique_ptr<Engine> make_cpu_engine(const Model& model, int64_t chunk = 0);

}  // namespace kinetok
