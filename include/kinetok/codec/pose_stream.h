#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kinetok/codec/codec.h"
#include "kinetok/export.h"

namespace kinetok {

struct PoseStreamOptions {
  /// Tokens in each step. 0 means all of the model's levels.
  int64_t levels = 0;
  /// Poses per second. 0 means the model's rate. Resampling adds two frames of the slower rate to the latency.
  double fps = 0;
  /// A BVH clip of the model's rig, whose bone offsets and channel order the poses have. Empty uses the model's.
  std::filesystem::path skeleton;
};

/// Encodes live poses, for a `codec` trained on BVH. A pose is one line of a BVH file's MOTION section: local Euler
/// angles in degrees, and positions in the file's unit. A returned span is valid until the next call.
class KINETOK_EXPORT PoseEncoder {
 public:
  explicit PoseEncoder(const Codec& codec, const PoseStreamOptions& options = {});
  PoseEncoder(PoseEncoder&& other) noexcept;
  PoseEncoder& operator=(PoseEncoder&& other) noexcept;
  ~PoseEncoder();

  /// The name of each value of a pose, such as "Hips Xposition".
  std::vector<std::string> channels() const;
  int64_t levels() const;

  /// Takes `poses`, [frames, channels], and returns the tokens [steps, levels] that are now complete. If a value is not
  /// finite, throws and consumes none of the poses.
  std::span<const int32_t> push(std::span<const float> poses);
  /// Ends the clip: returns the remaining steps, and resets.
  std::span<const int32_t> flush();
  /// Discards all pushed poses. Call this when the performer jumps from one place to another.
  void reset();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Decodes tokens to live poses, laid out as for `PoseEncoder`. The motion starts at the origin.
class KINETOK_EXPORT PoseDecoder {
 public:
  explicit PoseDecoder(const Codec& codec, const PoseStreamOptions& options = {});
  PoseDecoder(PoseDecoder&& other) noexcept;
  PoseDecoder& operator=(PoseDecoder&& other) noexcept;
  ~PoseDecoder();

  std::vector<std::string> channels() const;
  int64_t levels() const;

  /// Takes `tokens`, [steps, levels], and returns the poses [frames, channels] that are now complete. If a token is out
  /// of range, throws and consumes none of the steps.
  std::span<const float> push(std::span<const int32_t> tokens);
  /// Ends the clip: returns the remaining poses, and resets.
  std::span<const float> flush();
  void reset();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kinetok
