#pragma once

#include <memory>

#include "clips/features/action_features.h"
#include "clips/metrics/errors.h"
#include "motion/pose_layout.h"

namespace kinetok {

/// How far a decoded clip is from its original. docs/tokens.md defines each figure.
class Metric {
 public:
  virtual ~Metric() = default;

  virtual std::string unit() const = 0;
  virtual Errors compare(const Clip& original, const Clip& decoded) const = 0;
  /// The MPJPE, without the root's place and heading, that two runs of feature frames stand for, if they have joints.
  virtual std::optional<double> distance_mm(const Array<float>& /*a*/, const Array<float>& /*b*/) const { return {}; }
};

/// Between the values or the points of arrays, or the vertices of meshes.
std::unique_ptr<Metric> point_metric(ArrayLayout layout);
/// Between each channel's values, the short way round for angles.
std::unique_ptr<Metric> action_metric(std::vector<ActionChannel> channels);
/// Between the joints that the features of HumanML3D or KIT stand for.
std::unique_ptr<Metric> humanml_metric(ArrayLayout layout);
/// MPJPE, foot skating and more, in each clip's own unit unless `unit_mm` is given. AMASS-style poses are first put on
/// `axis_angle_rig`.
std::unique_ptr<Metric> skeleton_metric(PoseLayout layout, std::optional<double> unit_mm, Skeleton axis_angle_rig = {});
/// In degrees, for AMASS-style poses whose bone lengths are not known.
std::unique_ptr<Metric> rotation_metric(int64_t joints, double unit_mm);

}  // namespace kinetok
