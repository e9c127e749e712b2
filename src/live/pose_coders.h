#pragma once

#include <algorithm>

#include "kinetok/runtime/stream.h"
#include "motion/features/foot_lock.h"
#include "motion/features/pose_pipeline.h"

/// A live stream between poses and tokens, whichever form the poses have. A `levels` of 0 means all.
namespace kinetok {

/// `fps`, or the model's rate for 0. Throws if it is outside the limits.
double stream_fps(double fps, const PoseLayout& layout);

class PosesToTokens {
 public:
  PosesToTokens(const Model& model, int64_t levels, ChannelsToFeatures pipeline);

  int64_t levels() const { return encoder_.levels(); }

  /// Calls `give(pipeline, index)` to push each of `count` frames. Returns the tokens [steps, levels] that are now
  /// complete, which are valid until the next call.
  template <class Give>
  std::span<const int32_t> push(size_t count, const Give& give) {
    tokens_.clear();
    for (size_t index = 0; index < count; ++index) {
      give(pipeline_, index);
      drain();
    }
    return tokens_;
  }
  /// Ends the clip: returns the remaining steps, and resets.
  std::span<const int32_t> flush();
  void reset();

 private:
  void drain();

  ChannelsToFeatures pipeline_;
  Encoder encoder_;
  std::vector<float> features_;
  std::vector<int32_t> tokens_;
};

class TokensToPoses {
 public:
  TokensToPoses(const Model& model, int64_t levels, FeaturesToChannels pipeline);

  /// Holds planted feet still from now on. Keeps references to the layout and the body.
  void lock_feet(const PoseLayout& layout, const Body& body, const ConventionDifference& difference);

  int64_t levels() const { return decoder_.levels(); }

  /// Takes `tokens`, [steps, levels]. Calls `drain(pipeline)` whenever frames may be ready, which must pop them all.
  template <class Drain>
  void push(std::span<const int32_t> tokens, const Drain& drain) {
    take(decoder_.push(tokens), drain);
  }
  /// Ends the clip, and resets.
  template <class Drain>
  void flush(const Drain& drain) {
    take(decoder_.flush(), drain);
    pipeline_.finish();
    drain(pipeline_);
    reset();
  }
  void reset();

 private:
  template <class Drain>
  void take(std::span<const float> frames, const Drain& drain) {
    for (; !frames.empty(); frames = frames.subspan(features_.size())) {
      push_frame(frames.first(features_.size()));
      drain(pipeline_);
    }
  }
  void push_frame(std::span<const float> frame);

  Model model_;
  Decoder decoder_;
  FeaturesToChannels pipeline_;
  std::optional<RootPlace> root_;
  std::optional<FootLock> lock_;
  std::vector<float> features_;
};

}  // namespace kinetok
