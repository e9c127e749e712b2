#pragma once

#include "features/skeleton_features.h"

namespace kinetok {

/// The rows of the layout's `robot`. They are put on its skeleton, and from there on are treated as skeletal clips.
class RobotFeatures : public SkeletonFeatures {
 public:
  static constexpr const char* kKind = "robot";

  using SkeletonFeatures::SkeletonFeatures;

  nlohmann::json to_json() const override;
  std::string summary() const override;

  Extracted extract(const Clip& clip) const override;
  Clip restore(const Array<float>& frames, const ClipMetadata& metadata, const RootPath& root) const override;
  Clip blank(const ClipMetadata& metadata) const override;
};

/// `clip` itself if it is skeletal. SMPL poses and a robot's rows are put on the skeleton of `model`.
Clip on_skeleton(const PoseLayout& model, const Clip& clip);

}  // namespace kinetok
