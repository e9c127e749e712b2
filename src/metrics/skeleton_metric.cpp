#include <algorithm>

#include "features/axis_angle_features.h"
#include "features/robot_features.h"
#include "metrics/metric.h"
#include "motion/features/pose_features.h"
#include "motion/skeleton/pose_error.h"

namespace kinetok {
namespace {

/// A joint is planted below this height over the clip's lowest joint (body heights) and this speed (heights/s).
constexpr double kPlantedHeight = 0.05;
constexpr double kPlantedSpeed = 0.1;

/// The mean error of a part's joints and End Sites, each in the space of the joint that its branch is attached to.
double part_distance(const JointPart& part, const Skeleton& skeleton, const Pose& original, const Pose& decoded) {
  double sum = 0;
  double points = 0;
  for (const int joint : part.joints) {
    int anchor = joint;
    while (skeleton[anchor].parent >= 0 && std::ranges::binary_search(part.joints, anchor))
      anchor = skeleton[anchor].parent;
    const Transform a = original[anchor].inverse() * original[joint];
    const Transform b = decoded[anchor].inverse() * decoded[joint];
    sum += norm(a.translation - b.translation);
    for (const Offset& end_site : skeleton[joint].end_sites) {
      sum += norm(a.apply(Vec3::from(end_site.data())) - b.apply(Vec3::from(end_site.data())));
    }
    points += 1 + static_cast<double>(skeleton[joint].end_sites.size());
  }
  return sum / std::max(points, 1.0);
}

/// Errors in how joints move from frame to frame.
class MotionErrors {
 public:
  MotionErrors(const Array<Vec3>& original, const Array<Vec3>& decoded) : original_(original), decoded_(decoded) {}

  /// In file units per frame squared.
  double acceleration() const {
    const int64_t step = original_.row_size();
    double sum = 0;
    for (int64_t i = 2 * step; i < original_.size(); ++i) sum += norm(gap(i) - gap(i - step) * 2 + gap(i - 2 * step));
    return sum / static_cast<double>(std::max<int64_t>(1, original_.size() - 2 * step));
  }

  /// Foot skating, in file units per frame: how much faster than in the original the planted joints slide.
  double foot_skating(int up, double height, double frame_time) const {
    const int64_t step = original_.row_size();
    const double floor = std::ranges::min(original_.values(), {}, [&](const Vec3& point) { return point[up]; })[up];
    double sum = 0;
    double planted = 0;
    for (int64_t i = step; i < original_.size(); ++i) {
      const Vec3& point = original_.data()[i];
      if (point[up] > floor + kPlantedHeight * height) continue;
      if (norm(point - original_.data()[i - step]) > kPlantedSpeed * height * frame_time) continue;
      Vec3 move = gap(i) - gap(i - step);
      move[up] = 0;
      sum += norm(move);
      ++planted;
    }
    return sum / std::max(planted, 1.0);
  }

 private:
  Vec3 gap(int64_t index) const { return decoded_.data()[index] - original_.data()[index]; }

  const Array<Vec3>& original_;
  const Array<Vec3>& decoded_;
};

Errors skeleton_errors(const PoseLayout& model, std::optional<double> given_unit, const Clip& original,
                       const Clip& decoded) {
  const PoseLayout layout = layout_of_clip(model, original);
  Conventions measured_in = layout.conventions;
  measured_in.unit_mm = given_unit.value_or(measured_in.unit_mm);
  const Transform upright{layout.turn * layout.axes};
  const auto [unit_mm, up, root, mode] = measured_in;
  const int64_t frames = original.values.rows();
  const int64_t joints = std::ssize(original.skeleton());
  // Only the root and its descendants count, so that a marker at the origin is not taken for a planted foot.
  const int64_t carried = subtree_end(original.skeleton(), root) - root;
  Array<Vec3> places({frames, carried});
  Array<Vec3> decoded_places({frames, carried});
  Errors errors{frames};
  const auto mean = [&](const std::string& name) -> double& { return errors.means[name]; };
  Pose a;
  Pose b;
  HeadingTracker heading(up);
  HeadingTracker decoded_heading(up);
  for (int64_t t = 0; t < frames; ++t) {
    read_pose(original.skeleton(), mode, original.values.row(t), a);
    read_pose(decoded.skeleton(), mode, decoded.values.row(t), b);
    double radians = 0;
    for (const RotationFeature& feature : layout.rotations) {
      if (feature.joint == root) continue;
      radians += norm(rotation_vector(a[feature.joint].rotation.inverse() * b[feature.joint].rotation));
    }
    mean("rotation_degrees") +=
        radians / kRadiansPerDegree / std::max(1.0, static_cast<double>(layout.rotations.size()) - 1);
    to_world(original.skeleton(), a);
    to_world(decoded.skeleton(), b);
    for (int64_t j = 0; j < joints && upright.rotation != Quat{}; ++j) {
      a[j] = upright * a[j];
      b[j] = upright * b[j];
    }
    const PoseError error = pose_error(original.skeleton(), a, decoded.skeleton(), b, measured_in);
    mean("global_mean") += error.global_mean;
    mean("aligned_mean") += error.aligned_mean;
    mean("local_mean") += error.local_mean;
    const double heading_gap = heading.next(a[root].rotation * layout.upright.inverse()) -
                               decoded_heading.next(b[root].rotation * layout.upright.inverse());
    mean("heading_degrees") += std::abs(wrap_angle(heading_gap)) / kRadiansPerDegree;
    mean("shell_mean") += error.shell_mean;
    errors.maxima["global_max"] = std::max(errors.maxima["global_max"], error.global_max);
    errors.maxima["shell_max"] = std::max(errors.maxima["shell_max"], error.shell_max);
    for (const JointPart& part : layout.parts)
      mean("part " + part.pattern) += part_distance(part, original.skeleton(), a, b) * unit_mm;
    for (int64_t j = 0; j < joints; ++j)
      errors.add_to_tail("global_p99", norm(a[j].translation - b[j].translation) * unit_mm);
    for (int64_t j = 0; j < carried; ++j) {
      places.row(t)[j] = a[root + j].translation;
      decoded_places.row(t)[j] = b[root + j].translation;
    }
  }
  for (auto& [name, sum] : errors.means) sum /= static_cast<double>(frames);

  const MotionErrors motion(places, decoded_places);
  const double frame_time = original.frame_time;
  mean("end_drift") = norm(a[root].translation - b[root].translation) * unit_mm;
  mean("foot_slide_mm_per_s") =
      motion.foot_skating(up, layout.height_mm / layout.conventions.unit_mm, frame_time) * unit_mm / frame_time;
  mean("acceleration_m_per_s2") = motion.acceleration() * unit_mm / kMmPerMetre / (frame_time * frame_time);
  return errors;
}

class SkeletonMetric : public Metric {
 public:
  SkeletonMetric(PoseLayout layout, std::optional<double> unit_mm, Skeleton axis_angle_rig)
      : layout_(std::move(layout)), unit_mm_(unit_mm), rig_(std::move(axis_angle_rig)) {}

  std::string unit() const override { return "mm"; }

  Errors compare(const Clip& original, const Clip& decoded) const override {
    if (layout_.robot)
      return skeleton_errors(layout_, unit_mm_, on_skeleton(layout_, original), on_skeleton(layout_, decoded));
    if (rig_.empty() || original.rig) return skeleton_errors(layout_, unit_mm_, original, decoded);
    return skeleton_errors(layout_, unit_mm_, on_rig(original, rig_, layout_.fps), on_rig(decoded, rig_, layout_.fps));
  }

  /// Both clips are posed on the model's skeleton.
  std::optional<double> distance_mm(const Array<float>& a, const Array<float>& b) const override {
    const Skeleton& skeleton = layout_.body.skeleton;
    const PoseBuilder builder(layout_, layout_.body);
    Pose first;
    Pose second;
    double sum = 0;
    for (int64_t t = 0; t < a.rows(); ++t) {
      builder.build(a.row(t), {}, first);
      builder.build(b.row(t), {}, second);
      to_world(skeleton, first);
      to_world(skeleton, second);
      sum += pose_error(skeleton, first, skeleton, second, layout_.conventions).local_mean;
    }
    return sum / static_cast<double>(a.rows());
  }

 private:
  PoseLayout layout_;
  std::optional<double> unit_mm_;
  Skeleton rig_;
};

}  // namespace

std::unique_ptr<Metric> skeleton_metric(PoseLayout layout, std::optional<double> unit_mm, Skeleton axis_angle_rig) {
  return std::make_unique<SkeletonMetric>(std::move(layout), unit_mm, std::move(axis_angle_rig));
}

}  // namespace kinetok
