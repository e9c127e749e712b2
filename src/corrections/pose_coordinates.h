#pragma once

#include "corrections/coordinates.h"
#include "motion/features/pose_layout.h"

namespace kinetok {

/// A pose as the root's heading, then for each joint a rotation vector (or Euler angles, if the joint has under three
/// rotation channels) and a translation. All are zero in the reference pose. In radians and the model's millimetres.
class PoseCoordinates : public CorrectionCoordinates {
 public:
  /// `reference` is the reference pose as a feature frame. `unit_mm` is the millimetres per unit for `points`.
  PoseCoordinates(const PoseLayout& layout, const Body& body, std::span<const float> reference, double unit_mm);

  std::vector<double> weights() const override;
  std::vector<int64_t> independent() const override;
  double coarsest_step() const override { return 0.14; }
  double rounding(const Clip& clip) const override;
  Array<double> measure(const Clip& clip) override;
  Clip rebuild(const Array<double>& coordinates, Clip like) override;
  void points(std::span<const double> coordinates, std::vector<double>& out) override;
  int64_t point_width() const override { return 3; }

 private:
  struct JointDofs {
    bool turns_freely = false;
    bool from_heading = false;
    std::array<bool, 6> has{};  // indexed by `Channel`
    Transform reference;        // if `from_heading`, the rotation is in heading space
    Vec3 angles;                // the reference pose's Euler angles by axis, in radians
  };

  static int64_t rotation_at(int64_t joint) { return 1 + 6 * joint; }
  static int64_t translation_at(int64_t joint) { return 4 + 6 * joint; }
  void update_heading_rotation(int joint);
  /// Sets `pose_` (local space) from one frame's `coordinates`.
  void build(std::span<const double> coordinates);

  Conventions conventions_;
  Skeleton skeleton_;
  Quat upright_;
  double unit_mm_;
  int up_ = 0;       // the up axis in the space of the root's parent
  int subtree_end_;  // one past the last joint of the root's subtree
  std::vector<JointDofs> joints_;
  Pose pose_;
  std::vector<Quat> from_heading_;
};

/// Pose coordinates for SMPL poses or a robot's rows, on the rig of `layout`, which must outlive the result. The other
/// arguments are those of the constructor above, with the clip's metadata in place of `body`.
std::unique_ptr<CorrectionCoordinates> stand_in_coordinates(const PoseLayout& layout, const ClipMetadata& metadata,
                                                            std::span<const float> reference, double unit_mm);

/// Pose coordinates for a clip on its own rig, which is not its model's. They are zero in the rig's reference frame.
std::unique_ptr<CorrectionCoordinates> own_rig_coordinates(const ClipRig& rig);

}  // namespace kinetok
