#include "motion/sensitivity.h"

#include <algorithm>

#include "base/fail.h"

namespace kinetok {
namespace {

/// An error in the root's velocity counts as the distance that it builds up in this time.
constexpr double kDriftSeconds = 0.1;

/// The points that a joint carries, in its own frame (mm).
struct Load {
  std::array<Vec3, 3> moment;  // sum of p p^T
  double points = 0;

  void add(const Vec3& point) {
    for (int i = 0; i < 3; ++i) moment[i] = moment[i] + point * point[i];
    ++points;
  }
  Vec3 times(const Vec3& v) const { return {{dot(moment[0], v), dot(moment[1], v), dot(moment[2], v)}}; }
  double total() const { return moment[0][0] + moment[1][1] + moment[2][2]; }

  /// The direction of greatest spread at a right angle to `excluded` (a unit vector, or zero), by power iteration.
  Vec3 widest_direction(const Vec3& excluded, Vec3 guess) const {
    for (int i = 0; i < 64; ++i) {
      const Vec3 next = times(guess) * (1 / total()) + guess * 1e-6;
      guess = unit_or(next - excluded * dot(next, excluded), guess);
    }
    return guess;
  }
};

std::vector<double> joint_factors(const Skeleton& skeleton, const JointWeights& weights) {
  std::vector<double> factors(skeleton.size(), 1);
  std::vector<size_t> longest(skeleton.size());
  std::vector<std::string> names;
  for (const Joint& joint : skeleton) names.push_back(joint.name);
  for (const auto& [pattern, factor] : weights) {
    bool matched = false;
    for (size_t j = 0; j < skeleton.size(); ++j) {
      if (!matches_pattern(pattern, names[j])) continue;
      matched = true;
      if (pattern.size() >= longest[j]) factors[j] = factor;
      longest[j] = std::max(longest[j], pattern.size());
    }
    if (!matched) {
      fail("joint_weights: no joint matches ", quote(pattern), "; the nearest name is ",
           quote(nearest_word(pattern, names)));
    }
  }
  return factors;
}

}  // namespace

void fit_sensitivity(std::span<const ClipSample> samples, const JointWeights& joint_weights, PoseLayout& layout) {
  const Conventions& conventions = layout.conventions;
  std::vector<Load> loads(layout.body.skeleton.size());
  double points = 0;
  for (const auto& [skeleton, frames] : samples) {
    for (int64_t t = 0; t < frames.rows(); ++t) {
      const Skeleton& joints = skeleton;
      const Pose world = world_pose(joints, conventions.position_channels, frames.row(t));
      for_each_point(joints, world, kShellMm / conventions.unit_mm, [&](int owner, const Vec3& point) {
        ++points;
        for (int j = owner; j >= 0; j = joints[j].parent) {
          loads[j].add(world[j].rotation.inverse().rotate(point - world[j].translation) * conventions.unit_mm);
        }
      });
    }
  }

  const std::vector<double> factors = joint_factors(layout.body.skeleton, joint_weights);
  const auto append = [&](int count, int joint, double squared_mm) {
    layout.sensitivity.insert(layout.sensitivity.end(), count, factors[joint] * std::sqrt(squared_mm / points));
  };
  const int root = conventions.root_joint;
  const Vec3 own_up = layout.upright.inverse().rotate(Vec3::axis(conventions.up_axis));
  const double drift = std::pow(std::max(1.0, kDriftSeconds * layout.fps), 2);
  layout.sensitivity.clear();
  append(1, root, drift * (loads[root].total() - dot(own_up, loads[root].times(own_up))));
  append(2, root, drift * loads[root].points);
  append(1, root, loads[root].points);
  for (RotationFeature& feature : layout.rotations) {
    const Load& load = loads[feature.joint];
    feature.along = load.widest_direction({}, unit_or({{0.5, 0.7, 0.6}}, {}));
    feature.across = load.widest_direction(feature.along, perpendicular(feature.along));
    const double lengthwise = dot(feature.along, load.times(feature.along));
    append(3, feature.joint, lengthwise);
    append(3, feature.joint, load.total() - lengthwise);
  }
  for (const int joint : layout.translations) append(3, joint, loads[joint].points);
}

}  // namespace kinetok
