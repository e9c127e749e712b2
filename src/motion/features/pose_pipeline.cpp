#include "motion/features/pose_pipeline.h"

namespace kinetok {

ChannelsToFeatures::ChannelsToFeatures(const PoseLayout& layout, const Skeleton& skeleton, double source_fps)
    : skeleton_(skeleton),
      position_channels_(layout.conventions.position_channels),
      resampler_(source_fps, layout.fps),
      extractor_(layout, skeleton) {}

ChannelsToFeatures::ChannelsToFeatures(const PoseLayout& layout, const ClipRig& rig, double source_fps)
    : skeleton_(rig.skeleton),
      position_channels_(rig.position_channels),
      bridge_(std::in_place, layout, rig, RigBridge::Direction::kToModel, source_fps),
      resampler_(source_fps, layout.fps),
      extractor_(layout, layout.body.skeleton) {}

void ChannelsToFeatures::push(std::span<const float> channels) {
  read_pose(skeleton_, position_channels_, channels, pose_);
  take_pose();
}

void ChannelsToFeatures::push_pose(const Pose& pose) {
  pose_ = pose;
  take_pose();
}

void ChannelsToFeatures::take_pose() {
  if (bridge_) bridge_->cross(pose_);
  resampler_.push(pose_);
}

std::optional<RootPlace> ChannelsToFeatures::pop(std::span<float> features) {
  return resampler_.pop(pose_) ? std::optional(extractor_.next(pose_, features)) : std::nullopt;
}

void ChannelsToFeatures::reset() {
  resampler_.reset();
  extractor_.reset();
  if (bridge_) bridge_->reset();
}

FeaturesToChannels::FeaturesToChannels(const PoseLayout& layout, const Body& body, double target_fps)
    : builder_(layout, body), resampler_(layout.fps, target_fps) {}

FeaturesToChannels::FeaturesToChannels(const PoseLayout& layout, const ClipRig& rig, double target_fps)
    : other_(OtherRig{
          {layout, rig, RigBridge::Direction::kToClip, target_fps}, rig.decoded_skeleton(), rig.position_channels}),
      builder_(layout, layout.body),
      resampler_(layout.fps, target_fps) {}

void FeaturesToChannels::push(std::span<const float> features, const RootPlace& root) {
  builder_.build(features, root, pose_);
  resampler_.push(pose_);
}

const Pose* FeaturesToChannels::pop_pose() {
  if (!resampler_.pop(pose_)) return nullptr;
  if (other_) other_->bridge.cross(pose_);
  return &pose_;
}

std::span<const float> FeaturesToChannels::pop() {
  if (pop_pose() == nullptr) return {};
  if (!other_) return builder_.channels(pose_);
  other_->channels.resize(channel_count(other_->skeleton));
  write_pose(other_->skeleton, other_->position_channels, pose_, other_->channels);
  return other_->channels;
}

void FeaturesToChannels::start_run() {
  resampler_.reset();
  if (other_) other_->bridge.reset();
}

void FeaturesToChannels::reset() {
  start_run();
  builder_.reset();
  if (other_) other_->channels.clear();
}

}  // namespace kinetok
