#include "live/pose_coders.h"

#include "base/fail.h"
#include "base/limits.h"
#include "runtime/network.h"

namespace kinetok {

double stream_fps(double fps, const PoseLayout& layout) {
  const double rate = fps == 0 ? layout.fps : snapped_fps(1 / fps);
  if (std::isnan(rate) || rate < limits::kMinFps || rate > limits::kMaxFps)
    fail_usage("expected ", limits::kMinFps, " to ", limits::kMaxFps, " poses a second, found ", fps);
  return rate;
}

PosesToTokens::PosesToTokens(const Model& model, int64_t levels, ChannelsToFeatures pipeline)
    : pipeline_(std::move(pipeline)), encoder_(model, {levels}), features_(model.info().features) {}

void PosesToTokens::drain() {
  while (pipeline_.pop(features_)) std::ranges::copy(encoder_.push(features_), std::back_inserter(tokens_));
}

std::span<const int32_t> PosesToTokens::flush() {
  tokens_.clear();
  pipeline_.finish();
  drain();
  std::ranges::copy(encoder_.flush(), std::back_inserter(tokens_));
  reset();
  return tokens_;
}

void PosesToTokens::reset() {
  pipeline_.reset();
  encoder_.reset();
}

TokensToPoses::TokensToPoses(const Model& model, int64_t levels, FeaturesToChannels pipeline)
    : model_(model), decoder_(model, {levels}), pipeline_(std::move(pipeline)), features_(model.info().features) {}

void TokensToPoses::lock_feet(const PoseLayout& layout, const Body& body, const ConventionDifference& difference) {
  const Network& network = *Network::impl(model_);
  const double steps_per_second = layout.fps / static_cast<double>(network.info.stride);
  lock_.emplace(layout, body, difference, network.usual_frame(),
                network.path ? RootSource::kPathTokens : RootSource::kVelocities,
                network.bits_per_step(levels()) * steps_per_second);
}

void TokensToPoses::push_frame(std::span<const float> frame) {
  const RootStep step = root_step(frame);
  root_ = root_ ? advance(*root_, step) : RootPlace{.height = step.height};
  std::ranges::copy(frame, features_.begin());
  RootPlace place = *root_;
  if (lock_) lock_->apply(features_, place);
  pipeline_.push(features_, place);
}

void TokensToPoses::reset() {
  decoder_.reset();
  pipeline_.reset();
  root_.reset();
  if (lock_) lock_->reset();
}

}  // namespace kinetok
