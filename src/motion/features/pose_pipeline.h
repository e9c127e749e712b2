#pragma once

#include "motion/features/clip_rig.h"
#include "motion/features/pose_features.h"
#include "motion/skeleton/resampler.h"

/// The one path between a skeleton's channels and feature frames. Whole clips and live streams both take it, one frame
/// at a time. Each class keeps references to the layout and the skeleton, body or rig that it is given.
namespace kinetok {

/// Channels at `source_fps` to feature frames at the layout's rate.
class ChannelsToFeatures {
 public:
  ChannelsToFeatures(const PoseLayout& layout, const Skeleton& skeleton, double source_fps);
  /// For the channels of another rig than the layout's.
  ChannelsToFeatures(const PoseLayout& layout, const ClipRig& rig, double source_fps);

  /// Takes one frame, [channels]. Call `pop` until it gives nothing before the next `push`.
  void push(std::span<const float> channels);
  /// The same for a frame that is given as a pose, relative to parents.
  void push_pose(const Pose& pose);
  /// Ends the run of frames, so that `pop` gives the rest.
  void finish() { resampler_.finish(); }
  /// If a feature frame is ready, writes it to `features` and returns where its root is.
  std::optional<RootPlace> pop(std::span<float> features);
  /// The next frame starts a new run.
  void reset();

 private:
  void take_pose();

  const Skeleton& skeleton_;
  PositionChannels position_channels_;
  std::optional<RigBridge> bridge_;
  Resampler resampler_;
  FeatureExtractor extractor_;
  Pose pose_;
};

/// Feature frames at the layout's rate to channels at `target_fps`.
class FeaturesToChannels {
 public:
  FeaturesToChannels(const PoseLayout& layout, const Body& body, double target_fps);
  /// To the channels of `rig.decoded_skeleton()`.
  FeaturesToChannels(const PoseLayout& layout, const ClipRig& rig, double target_fps);

  /// Takes one frame, [features], and where its root is. Call `pop` until it gives nothing before the next `push`.
  void push(std::span<const float> features, const RootPlace& root);
  /// Ends the run of frames, so that `pop` gives the rest: `frames` in all, or by default as many as cover the input.
  void finish(std::optional<int64_t> frames = {}) { frames ? resampler_.finish(*frames) : resampler_.finish(); }
  /// The next frame, [channels], which is valid until the next call; or empty if none is ready.
  std::span<const float> pop();
  /// The same as a pose, relative to parents; or null.
  const Pose* pop_pose();
  /// The next frame starts a new run of the same clip, so its Euler angles still continue from the frame before.
  void start_run();
  /// The next frame starts a new clip.
  void reset();

 private:
  struct OtherRig {
    RigBridge bridge;
    Skeleton skeleton;
    PositionChannels position_channels;
    std::vector<float> channels;  // of the frame before
  };

  std::optional<OtherRig> other_;
  PoseBuilder builder_;
  Resampler resampler_;
  Pose pose_;
};

}  // namespace kinetok
