#pragma once

#include "features/skeleton_features.h"
#include "files/file.h"

namespace kinetok {

/// The stand-in rig for poses of `joints` joints, in the unit of their `trans`. `bvh`, unless empty, gives its offsets.
/// A face's `expressions` become the position channels of further joints, which `kExpressionJoints` matches.
/// The root's offset is where the pelvis rests in the body model, which `model_type` may name (see
/// `usual_rest_pelvis`).
Skeleton axis_angle_rig(int64_t joints, int64_t expressions, double unit_mm, const fs::path& bvh,
                        std::string_view model_type = "");
/// That rig for the body of `poses`, without a face.
Skeleton rig_for_poses(const Clip& poses, double unit_mm, const fs::path& bvh);
constexpr const char* kExpressionJoints = "expression_*";
int64_t body_joint_count(const Skeleton& rig);
int64_t expression_count(const Skeleton& rig);

/// AMASS-style poses as channels of `rig`. The pelvis is at `trans` plus the root's offset, so a model's stored rig
/// decides what its `trans` means. A clip that does not give its rate gets `usual_fps`.
Clip on_rig(const Clip& poses, const Skeleton& rig, double usual_fps);
/// The inverse.
Clip off_rig(const Clip& rigged, const Container& container);

/// AMASS-style poses. They are put on a stand-in rig, and from there on are treated as skeletal clips.
class AxisAngleFeatures : public SkeletonFeatures {
 public:
  static constexpr const char* kKind = "axis_angle";

  /// `measured` says that the rig's offsets are the user's, so that distances on it mean something.
  AxisAngleFeatures(PoseLayout layout, bool measured) : SkeletonFeatures(std::move(layout)), measured_(measured) {}

  nlohmann::json to_json() const override;
  std::string summary() const override;

  Extracted extract(const Clip& clip) const override;
  Clip restore(const Array<float>& frames, const ClipMetadata& metadata, const RootPath& root) const override;
  Clip blank(const ClipMetadata& metadata) const override;

 private:
  bool measured_;
};

}  // namespace kinetok
