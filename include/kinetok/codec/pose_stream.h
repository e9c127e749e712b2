#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kinetok/codec/codec.h"

namespace kinetok {

struct PoseStreamOptions {
  /// Tokens in each step. 0 means all of the model's levels.
  int64_t levels = 0;
  /// Poses a second. 0 means the model's rate. Another rate is resampled, which adds two frames of the slower rate
  /// to the latency.
  double fps = 0;
  /// A BVH clip of the model's rig, for its bone offsets and channel order. Empty means the model's own.
  std::filesystem::path skeleton;
};

/// Live poses to tokens, for a model trained on BVH. A pose is one line of a BVH file's MOTION section.
/// Results stay valid until the next call.
class PoseEncoder {
 public:
  explicit PoseEncoder(const Codec& codec, const PoseStreamOptions& options = {});
  PoseEncoder(PoseEncoder&& other) noexcept;
  PoseEncoder& operator=(PoseEncoder&& other) noexcept;
  ~PoseEncoder();

  /// What each value of a pose is, as "Hips Xposition".
  std::vector<std::string> channels() const;
  int64_t levels() const;

  /// Takes [frames, channels] and returns the [steps, levels] that are now complete. If a value is not finite, it
  /// throws and takes none of the poses.
  std::span<const int32_t> push(std::span<const float> poses);
  /// Ends the clip: returns the remaining steps, and resets.
  std::span<const int32_t> flush();
  /// Forgets everything pushed. Call it when the performer jumps from one place to another.
  void reset();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Tokens to live poses, starting at the origin.
class PoseDecoder {
 public:
  explicit PoseDecoder(const Codec& codec, const PoseStreamOptions& options = {});
  PoseDecoder(PoseDecoder&& other) noexcept;
  PoseDecoder& operator=(PoseDecoder&& other) noexcept;
  ~PoseDecoder();

  std::vector<std::string> channels() const;
  int64_t levels() const;

  /// Takes [steps, levels] and returns the [frames, channels] that are now complete. If a token is out of range, it
  /// throws and takes none of the steps.
  std::span<const float> push(std::span<const int32_t> tokens);
  std::span<const float> flush();
  void reset();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kinetok
