#include "corrections/pose_coordinates.h"

#include <algorithm>
#include <limits>

#include "features/axis_angle_features.h"
#include "features/robot_features.h"
#include "features/robot_rows.h"
#include "motion/features/pose_features.h"

namespace kinetok {
namespace {

/// The rotation vector of `rotation` that is nearest to `previous`. A vector near a whole turn is never chosen, because
/// a small change of axis would make that vector jump.
Vec3 continued_vector(const Quat& rotation, const Vec3& previous) {
  const Vec3 shortest = rotation_vector(rotation);
  const double angle = norm(shortest);
  if (angle < kPi / 2) return shortest;
  const Vec3 other = shortest * (1 - 2 * kPi / angle);
  return norm(other - previous) < norm(shortest - previous) ? other : shortest;
}

Vec3 vector_at(std::span<const double> coordinates, int64_t first) {
  return {{coordinates[first], coordinates[first + 1], coordinates[first + 2]}};
}

/// For clips that are put on the model's skeleton: SMPL poses, and a robot's rows.
class StandInCoordinates : public PoseCoordinates {
 public:
  StandInCoordinates(const PoseLayout& layout, const ConventionDifference& difference, const Body& body,
                     std::span<const float> reference, double unit_mm)
      : PoseCoordinates(layout.with_difference(difference), body, reference, unit_mm), layout_(layout) {}

  double rounding(const Clip& /*clip*/) const override { return 0; }
  Array<double> measure(const Clip& clip) override { return PoseCoordinates::measure(on_skeleton(layout_, clip)); }
  Clip rebuild(const Array<double>& coordinates, Clip like) override {
    const Clip skeletal = PoseCoordinates::rebuild(coordinates, on_skeleton(layout_, like));
    return layout_.robot ? off_robot(*layout_.robot, skeletal, like.container) : off_rig(skeletal, like.container);
  }

 private:
  const PoseLayout& layout_;
};

}  // namespace

PoseCoordinates::PoseCoordinates(const PoseLayout& layout, const Body& body, std::span<const float> reference,
                                 double unit_mm)
    : conventions_(layout.conventions),
      skeleton_(body.skeleton),
      upright_(layout.upright),
      unit_mm_(unit_mm),
      subtree_end_(subtree_end(skeleton_, conventions_.root_joint)),
      joints_(skeleton_.size()),
      from_heading_(skeleton_.size()) {
  PoseBuilder builder(layout, body);
  builder.build(reference, {.height = root_step(reference).height}, pose_);
  const float* channel = builder.channels(pose_).data();
  const int root = conventions_.root_joint;
  const Quat above = world_transform(skeleton_, pose_, skeleton_[root].parent).rotation.inverse();
  const Quat from_model = (layout.turn * layout.axes).inverse();
  const Vec3 up = (above * from_model).rotate(Vec3::axis(conventions_.up_axis));
  up_ = static_cast<int>(std::ranges::max_element(up.at, {}, [](double value) { return std::abs(value); }) -
                         up.at.begin());
  upright_ = above * from_model * upright_ * layout.axes;

  for (int j = 0; j < std::ssize(skeleton_); ++j) {
    JointDofs& joint = joints_[j];
    for (const Channel own : skeleton_[j].channels) {
      joint.has[static_cast<size_t>(own)] = true;
      if (is_rotation(own)) joint.angles[axis_of(own)] = *channel * kRadiansPerDegree;
      ++channel;
    }
    joint.turns_freely = std::ranges::count_if(skeleton_[j].channels, is_rotation) == 3;
    joint.reference = pose_[j];
    update_heading_rotation(j);
  }
  for (const RotationFeature& feature : layout.rotations) {
    JointDofs& joint = joints_[feature.joint];
    joint.from_heading =
        feature.from_heading && joint.turns_freely && feature.joint > root && feature.joint < subtree_end_;
    if (joint.from_heading) joint.reference.rotation = from_heading_[feature.joint];
  }
}

void PoseCoordinates::update_heading_rotation(int joint) {
  const bool below_root = joint > conventions_.root_joint && joint < subtree_end_;
  from_heading_[joint] =
      below_root ? from_heading_[skeleton_[joint].parent] * pose_[joint].rotation : pose_[joint].rotation;
}

std::vector<double> PoseCoordinates::weights() const {
  // A joint's lever is the longest chain of bones below it.
  std::vector<double> levers(skeleton_.size(), kShellMm);
  for (int j = static_cast<int>(skeleton_.size()) - 1; j >= 0; --j) {
    for (const Offset& end_site : skeleton_[j].end_sites) {
      levers[j] = std::max(levers[j], norm(Vec3::from(end_site.data())) * conventions_.unit_mm);
    }
    const int parent = skeleton_[j].parent;
    const double bone = norm(Vec3::from(skeleton_[j].offset.data())) * conventions_.unit_mm;
    if (parent >= 0) levers[parent] = std::max(levers[parent], levers[j] + bone);
  }
  // Points lie about half a lever from the axis of a joint's turn, and a third from that of the heading.
  const int root = conventions_.root_joint;
  std::vector<double> result{joints_[root].turns_freely ? levers[root] / 3 : 0};
  for (int j = 0; j < std::ssize(skeleton_); ++j) {
    // A joint that moves few points adds little to the mean error.
    const double share =
        std::sqrt(static_cast<double>(subtree_end(skeleton_, j) - j) / static_cast<double>(skeleton_.size()));
    for (int axis = 0; axis < 3; ++axis) result.push_back(joints_[j].has[3 + axis] ? levers[j] * share / 2 : 0);
    for (int axis = 0; axis < 3; ++axis) result.push_back(joints_[j].has[axis] ? share : 0);
  }
  return result;
}

std::vector<int64_t> PoseCoordinates::independent() const {
  const int64_t place = translation_at(conventions_.root_joint);
  return {place + (up_ + 1) % 3, place + (up_ + 2) % 3};
}

/// Decoded angles are not wrapped, so after many turns float32 rounds them coarsely.
double PoseCoordinates::rounding(const Clip& clip) const {
  constexpr double kFineDegrees = 720;  // the error bound's margin covers the rounding of smaller angles
  std::vector<bool> is_angle;
  double reach = kShellMm;
  for (const Joint& joint : skeleton_) {
    for (const Channel channel : joint.channels) is_angle.push_back(is_rotation(channel));
    reach += norm(Vec3::from(joint.offset.data())) * unit_mm_;
  }
  double most = kFineDegrees;
  for (int64_t i = 0; i < clip.values.size(); ++i) {
    if (std::abs(clip.values.data()[i]) > most && is_angle[i % is_angle.size()]) most = std::abs(clip.values.data()[i]);
  }
  return (most - kFineDegrees) * kRadiansPerDegree * std::numeric_limits<float>::epsilon() / 2 * reach;
}

Array<double> PoseCoordinates::measure(const Clip& clip) {
  Array<double> coordinates({clip.values.rows(), rotation_at(std::ssize(skeleton_))});
  const int root = conventions_.root_joint;
  HeadingTracker tracker(up_);
  for (int64_t t = 0; t < clip.values.rows(); ++t) {
    const std::span<double> out = coordinates.row(t);
    const std::span<const double> before = coordinates.row(std::max<int64_t>(t - 1, 0));
    const float* channel = clip.values.row(t).data();
    read_pose(skeleton_, conventions_.position_channels, clip.values.row(t), pose_);
    if (joints_[root].turns_freely) {
      out[0] = before[0] + wrap_angle(tracker.next(pose_[root].rotation * upright_.inverse()) - before[0]);
      pose_[root].rotation = Quat::about(up_, -out[0]) * pose_[root].rotation;
    }
    for (int j = 0; j < std::ssize(skeleton_); ++j) {
      const JointDofs& joint = joints_[j];
      update_heading_rotation(j);
      Vec3 turn = vector_at(before, rotation_at(j));
      if (joint.turns_freely) {
        const Quat& rotation = joint.from_heading ? from_heading_[j] : pose_[j].rotation;
        turn = continued_vector(joint.reference.rotation.inverse() * rotation, turn);
      }
      for (const Channel own : skeleton_[j].channels) {
        const double angle = *channel++ * kRadiansPerDegree - joint.angles[axis_of(own)];
        if (!joint.turns_freely && is_rotation(own)) turn[axis_of(own)] += wrap_angle(angle - turn[axis_of(own)]);
      }
      const Vec3 move = (pose_[j].translation - joint.reference.translation) * conventions_.unit_mm;
      for (int axis = 0; axis < 3; ++axis) {
        out[rotation_at(j) + axis] = turn[axis];
        out[translation_at(j) + axis] = joint.has[axis] ? move[axis] : 0;
      }
    }
  }
  return coordinates;
}

void PoseCoordinates::build(std::span<const double> coordinates) {
  const int root = conventions_.root_joint;
  for (int j = 0; j < std::ssize(skeleton_); ++j) {
    const JointDofs& joint = joints_[j];
    const Vec3 turn = vector_at(coordinates, rotation_at(j));
    Transform& local = pose_[j] = {{}, Vec3::from(skeleton_[j].offset.data())};
    if (joint.turns_freely) local.rotation = joint.reference.rotation * from_rotation_vector(turn);
    if (joint.from_heading) local.rotation = from_heading_[skeleton_[j].parent].inverse() * local.rotation;
    for (const Channel own : skeleton_[j].channels) {
      const int axis = axis_of(own);
      if (!is_rotation(own)) {
        local.translation[axis] =
            joint.reference.translation[axis] + coordinates[translation_at(j) + axis] / conventions_.unit_mm;
      } else if (!joint.turns_freely) {
        local.rotation = local.rotation * Quat::about(axis, joint.angles[axis] + turn[axis]);
      }
    }
    update_heading_rotation(j);
  }
  if (joints_[root].turns_freely) pose_[root].rotation = Quat::about(up_, coordinates[0]) * pose_[root].rotation;
}

Clip PoseCoordinates::rebuild(const Array<double>& coordinates, Clip like) {
  std::vector<float> channels(like.values.row_size());
  for (int64_t t = 0; t < coordinates.rows(); ++t) {
    build(coordinates.row(t));
    write_pose(skeleton_, conventions_.position_channels, pose_, channels);
    std::ranges::copy(channels, like.values.row(t).begin());
  }
  return like;
}

void PoseCoordinates::points(std::span<const double> coordinates, std::vector<double>& out) {
  build(coordinates);
  to_world(skeleton_, pose_);
  out.clear();
  for_each_point(skeleton_, pose_, kShellMm / unit_mm_, [&](int /*joint*/, const Vec3& point) {
    for (const double value : point.at) out.push_back(value * unit_mm_);
  });
}

std::unique_ptr<CorrectionCoordinates> stand_in_coordinates(const PoseLayout& layout, const ClipMetadata& metadata,
                                                            std::span<const float> reference, double unit_mm) {
  Body body = layout.body;
  if (metadata.body) body.held = metadata.body->held;
  return std::make_unique<StandInCoordinates>(layout, metadata.difference, body, reference, unit_mm);
}

std::unique_ptr<CorrectionCoordinates> own_rig_coordinates(const ClipRig& rig) {
  const PoseLayout layout = rig.layout();
  Pose pose;
  read_pose(rig.skeleton, rig.position_channels, rig.reference, pose);
  std::vector<float> reference(layout.features());
  FeatureExtractor(layout, rig.skeleton).next(pose, reference);
  return std::make_unique<PoseCoordinates>(layout, layout.body, reference, rig.unit_mm);
}

}  // namespace kinetok
