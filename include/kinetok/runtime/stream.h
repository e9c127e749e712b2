#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "kinetok/runtime/model.h"

namespace kinetok {

struct StreamOptions {
  /// Tokens in each step: the first so many of the model's levels. 0 means all.
  int64_t levels = 0;
  /// 0 means one for each CPU. Only long pushes are shared out.
  int threads = 1;
  /// Frames are in the network's own units, so the model's statistics are not applied.
  bool normalized = false;
  /// An encoder searches the levels jointly, keeping so many partial choices (at most 256). 1 is greedy.
  int64_t beam = 1;
};

/// Feature frames to tokens. The tokens do not depend on how frames are split between calls, on the number of
/// threads, or on the CPU. Results stay valid until the next call.
class Encoder {
 public:
  explicit Encoder(const Model& model, const StreamOptions& options = {});
  Encoder(Encoder&& other) noexcept;
  Encoder& operator=(Encoder&& other) noexcept;
  ~Encoder();

  int64_t levels() const;

  /// Takes [frames, features] and returns the [steps, levels] that are now complete. If a value is not finite, it
  /// throws and takes none of the frames.
  std::span<const int32_t> push(std::span<const float> frames);
  /// Ends the clip: returns the remaining steps, and resets. A last partial step is filled with the last frame.
  std::span<const int32_t> flush();
  /// `push` and then `flush`, but with one pass over the weights for both.
  std::span<const int32_t> flush(std::span<const float> frames);
  /// Forgets everything pushed.
  void reset();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Tokens to feature frames, with the same guarantees.
class Decoder {
 public:
  explicit Decoder(const Model& model, const StreamOptions& options = {});
  Decoder(Decoder&& other) noexcept;
  Decoder& operator=(Decoder&& other) noexcept;
  ~Decoder();

  int64_t levels() const;

  /// Takes [steps, levels] and returns the [frames, features] that are now complete. If a token is out of range, it
  /// throws and takes none of the steps.
  std::span<const float> push(std::span<const int32_t> tokens);
  /// Ends the clip: returns the remaining frames, and resets.
  std::span<const float> flush();
  /// `push` and then `flush`, but with one pass over the weights for both.
  std::span<const float> flush(std::span<const int32_t> tokens);
  void reset();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kinetok
