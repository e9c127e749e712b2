#pragma once

#include "clips/skeleton_representation.h"

namespace kinetok {

/// The stand-in rig for poses of `joints` joints, in the unit of their `trans`. `bvh`, unless empty, gives its offsets.
Skeleton axis_angle_rig(int64_t joints, double unit_mm, const fs::path& bvh);

/// AMASS-style poses as channels of `rig`. A clip that does not give its rate gets `usual_fps`.
Clip on_rig(const Clip& poses, const Skeleton& rig, double usual_fps);

/// AMASS-style poses. They are put on a stand-in rig, and from there on are treated as BVH clips are.
class AxisAngleRepresentation : public SkeletonRepresentation {
 public:
  static constexpr const char* kKind = "axis_angle";

  /// `measured` says that the rig's offsets are the user's, so that distances on it mean something.
  AxisAngleRepresentation(PoseLayout layout, bool measured);

  /// A copy whose `compare` gives millimetres on the skeleton of that BVH file. Its features are the same.
  std::shared_ptr<const Representation> with_skeleton(const fs::path& bvh) const;

  nlohmann::json to_json() const override;
  std::string summary() const override;
  std::string extension() const override { return ".npz"; }

  Extracted extract(const Clip& clip) const override;
  Clip restore(const Array<float>& frames, const Framing& framing, const RootPath& root) const override;
  Clip blank(const Framing& framing) const override;
  /// The poses, then the translation: [frames, 3 * joints + 3].
  Clip as_array(Clip clip) const override { return clip; }

  std::unique_ptr<Chart> chart(const Framing& framing, std::span<const float> reference) const override;
  void check_unit() const override;

  std::shared_ptr<const Representation> with_unit(double unit_mm) const override;
  std::string error_unit() const override { return measured_on_.empty() ? "degrees" : "mm"; }
  Errors compare(const Clip& original, const Clip& decoded) const override;
  std::optional<double> distance_mm(const Array<float>& a, const Array<float>& b) const override;

 private:
  Skeleton measured_on_;  // empty if the user gave none
  double unit_mm_;
};

}  // namespace kinetok
