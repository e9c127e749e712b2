#pragma once

#include <memory>

#include "features/action_features.h"
#include "metrics/errors.h"
#include "motion/features/pose_layout.h"

namespace kinetok {

/// How far a decoded clip is from its original. docs/tokens.md defines each figure.
class Metric {
 public:
  virtual ~Metric() = default;

  virtual std::string unit() const = 0;
  virtual Errors compare(const Clip& original, const Clip& decoded) const = 0;
  /// The MPJPE in mm between feature frames `a` and `b`, both [frames, features], ignoring the root's position and
  /// heading. Empty if the features describe no joints.
  virtual std::optional<double> distance_mm(const Array<float>& /*a*/, const Array<float>& /*b*/) const { return {}; }
};

/// Distances between the values or points of arrays of `layout`, or between the vertices of meshes.
std::unique_ptr<Metric> point_metric(ArrayLayout layout);
/// Differences in each channel of actions. Rotations are compared in their nearest descriptions.
std::unique_ptr<Metric> action_metric(const ActionLayout& layout);
/// Distances between the joint positions recovered from HumanML3D or KIT features of `layout`.
std::unique_ptr<Metric> humanml_metric(ArrayLayout layout);
/// MPJPE, foot skating and more, for the rig of `layout`. `unit_mm` overrides each clip's unit. AMASS-style poses are
/// first applied to `axis_angle_rig`.
std::unique_ptr<Metric> skeleton_metric(PoseLayout layout, std::optional<double> unit_mm, Skeleton axis_angle_rig = {});
/// Rotation errors in degrees, for AMASS-style poses of `joints` joints whose bone lengths are unknown. `layout` gives
/// the root's heading.
std::unique_ptr<Metric> rotation_metric(const PoseLayout& layout, int64_t joints, double unit_mm);

}  // namespace kinetok
