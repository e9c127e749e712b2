#pragma once

#include <optional>
#include <span>

#include "motion/pose_layout.h"

namespace kinetok {

/// Swaps left and right in feature frames. It keeps a reference to the layout.
class FeatureMirror {
 public:
  /// Pairs joints by their offsets, not their names. Empty if the rig has no plane of symmetry.
  static std::optional<FeatureMirror> find(const PoseLayout& layout);

  /// The two must not overlap.
  void apply(std::span<const float> frame, std::span<float> mirrored) const;

 private:
  explicit FeatureMirror(const PoseLayout& layout) : layout_(&layout) {}

  const PoseLayout* layout_;
  int own_axis_ = 0;      // the plane's normal, in the joints' own frames
  int heading_axis_ = 0;  // and in the heading's
  std::vector<int64_t> rotation_twins_;
  std::vector<int64_t> translation_twins_;
};

}  // namespace kinetok
