#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "kinetok/export.h"
#include "kinetok/runtime/model.h"

namespace kinetok {

struct StreamOptions {
  int64_t levels = 0;       ///< tokens per step: the model's first N levels; 0 means all
  int threads = 1;          ///< 0 means one per CPU; only long pushes use more than one
  bool normalized = false;  ///< frames are already normalised, so the model's mean and scale are not applied
  int64_t beam = 1;         ///< the encoder's beam width across levels, at most 256; 1 is greedy
};

/// Streams feature frames through `model` to tokens. The tokens do not depend on how frames are split between calls, on
/// the number of threads, or on the CPU. A returned span stays valid until the next call.
class KINETOK_EXPORT Encoder {
 public:
  explicit Encoder(const Model& model, const StreamOptions& options = {});
  Encoder(Encoder&& other) noexcept;
  Encoder& operator=(Encoder&& other) noexcept;
  ~Encoder();

  int64_t levels() const;  ///< tokens per step

  /// Takes `frames` [count, features] and returns the tokens [steps, levels] of the steps that are now complete.
  /// Throws, and takes no frames, if a value is not finite. With a path, a clip's first steps wait until a decoder
  /// could start on them.
  std::span<const int32_t> push(std::span<const float> frames);
  /// Ends the clip: returns the remaining steps, and resets. A last partial step is filled with the last frame.
  std::span<const int32_t> flush();
  /// `push(frames)` and then `flush()`, in one pass over the weights.
  std::span<const int32_t> flush(std::span<const float> frames);
  void reset();  ///< discards everything pushed, to start a new clip

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Streams tokens through `model` to feature frames, with the guarantees of `Encoder`.
class KINETOK_EXPORT Decoder {
 public:
  explicit Decoder(const Model& model, const StreamOptions& options = {});
  Decoder(Decoder&& other) noexcept;
  Decoder& operator=(Decoder&& other) noexcept;
  ~Decoder();

  int64_t levels() const;  ///< tokens per step

  /// Takes `tokens` [steps, levels] and returns the frames [count, features] that are now complete. Throws, and takes
  /// no steps, if a token is out of range.
  std::span<const float> push(std::span<const int32_t> tokens);
  /// Ends the clip: returns the remaining frames, and resets.
  std::span<const float> flush();
  /// `push(tokens)` and then `flush()`, in one pass over the weights.
  std::span<const float> flush(std::span<const int32_t> tokens);
  void reset();  ///< discards everything pushed, to start a new clip

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kinetok
