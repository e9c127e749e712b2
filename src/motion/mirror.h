#pragma once

#include <optional>
#include <span>

#include "motion/pose_layout.h"

namespace kinetok {

/// Swaps left and right in feature frames. Joints are paired by the rig's shape, and not by their names. It keeps a
/// reference to the layout.
class FeatureMirror {
 public:
  /// For a rig whose joints all have the same axes at rest. Empty if its offsets have no plane of symmetry.
  static std::optional<FeatureMirror> by_offsets(const PoseLayout& layout);
  /// For a rig whose axes follow its bones, so that only a pose shows its shape. Empty if `frame` is far from
  /// symmetric, or the bones that it pairs differ.
  static std::optional<FeatureMirror> by_pose(const PoseLayout& layout, std::span<const float> frame);

  /// The two must not overlap.
  void apply(std::span<const float> frame, std::span<float> mirrored) const;

 private:
  FeatureMirror(const PoseLayout& layout, int heading_axis, std::vector<Quat> axes)
      : layout_(&layout), heading_axis_(heading_axis), axes_(std::move(axes)) {}

  static std::optional<FeatureMirror> pair_features(FeatureMirror mirror, const std::vector<int>& twins);

  const PoseLayout* layout_;
  int heading_axis_;  // the plane's normal, in the frame of the heading
  /// For each joint, what takes its own axes to the opposites of its twin's. A reflection is minus a half turn.
  std::vector<Quat> axes_;
  std::vector<int64_t> rotation_twins_;
  std::vector<int64_t> translation_twins_;
};

}  // namespace kinetok
