#pragma once

#include "clips/corrections/chart.h"
#include "motion/pose_layout.h"

namespace kinetok {

/// The root's heading; then for each joint a rotation vector (or the angles of its one or two channels) and a
/// translation. All are zero in a reference pose. Radians, and the model's millimetres.
class PoseChart : public Chart {
 public:
  /// `reference` is a feature frame. Points are measured with `unit_mm`.
  PoseChart(const PoseLayout& layout, const Body& body, std::span<const float> reference, double unit_mm);

  std::vector<double> weights() const override;
  std::vector<int64_t> independent() const override;
  double coarsest_step() const override { return 0.14; }
  double rounding(const Clip& clip) const override;
  Array<double> measure(const Clip& clip) override;
  Clip rebuild(const Array<double>& coordinates, Clip like) override;
  void points(std::span<const double> coordinates, std::vector<double>& out) override;
  int64_t point_width() const override { return 3; }

 private:
  struct Freedom {
    bool turns_freely = false;
    bool from_heading = false;
    std::array<bool, 6> has{};  // by `Channel`
    Transform reference;        // its rotation is from the heading, if the joint's is
    Vec3 angles;                // of the reference, by axis
  };

  static int64_t rotation_at(int64_t joint) { return 1 + 6 * joint; }
  static int64_t translation_at(int64_t joint) { return 4 + 6 * joint; }
  void settle_from_heading(int joint);
  /// Sets `pose_`.
  void build(std::span<const double> coordinates);

  Conventions conventions_;
  Skeleton skeleton_;
  Quat upright_;
  double unit_mm_;
  int up_ = 0;  // in the frame of the root's parent
  int end_;     // of the root's subtree
  std::vector<Freedom> joints_;
  Pose pose_;
  std::vector<Quat> from_heading_;
};

/// The same for AMASS-style poses, on the rig of `layout`, which must outlive the chart.
std::unique_ptr<Chart> axis_angle_chart(const PoseLayout& layout, const Framing& framing,
                                        std::span<const float> reference, double unit_mm);

}  // namespace kinetok
