#pragma once

#include <optional>
#include <span>

#include "motion/heading.h"
#include "motion/pose_layout.h"
#include "motion/root_path.h"

namespace kinetok {

/// Turns consecutive poses, at the layout's rate, into feature frames. It keeps references to its arguments.
class FeatureExtractor {
 public:
  FeatureExtractor(const PoseLayout& layout, const Skeleton& skeleton);

  /// Fills `features`, and returns where the root is.
  RootPlace next(const Pose& given, std::span<float> features);
  /// The next pose starts a new run, with no velocity.
  void reset();

 private:
  const PoseLayout& layout_;
  const Skeleton& skeleton_;
  bool turns_;
  HeadingTracker heading_;
  std::optional<RootPlace> previous_;  // its heading is wrapped, so that features do not depend on earlier turns
  double unwrapped_heading_ = 0;
  std::vector<Quat> from_heading_;
  Pose in_model_axes_;
};

RootStep root_step(std::span<const float> features);

/// The rotation nearest to six decoded features, which are not quite orthonormal. `along` is trusted first.
Quat rotation_from(const RotationFeature& feature, const float* values);
/// Writes six features, and returns their end.
float* put_rotation(const RotationFeature& feature, const Quat& rotation, float* out);

/// Makes the rotations below the root that are `from_heading` relative to their parents, like the others.
void relate_to_parents(const PoseLayout& layout, Pose& pose);

/// The inverse: feature frames to poses, and poses to a body's channels. It keeps references to its arguments.
class PoseBuilder {
 public:
  PoseBuilder(const PoseLayout& layout, const Body& body);

  void build(std::span<const float> features, const RootPlace& root, Pose& pose) const;
  /// Angles continue from the frame before. The result is valid until the next call.
  std::span<const float> channels(const Pose& pose);
  void reset();

 private:
  void hold();

  const PoseLayout& layout_;
  const Body& body_;
  std::vector<int64_t> held_columns_;
  std::vector<float> channels_;
  Pose rest_;
};

}  // namespace kinetok
