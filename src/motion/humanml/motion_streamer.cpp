#include "motion/humanml/motion_streamer.h"

#include <algorithm>

#include "motion/humanml/joint_fit.h"

namespace kinetok::motion_streamer {
namespace {

constexpr int64_t kTurn = kFeatureGroups[1];
constexpr int64_t kPositions = kFeatureGroups[2];
constexpr int64_t kVelocities = kFeatureGroups[3];
constexpr int64_t kRotations = kFeatureGroups[4];

/// A matrix's rows are the columns of its inverse.
Quat rotation_of_rows(const float* rows) {
  return Quat::from_directions(Vec3::from(rows), Vec3::from(rows + 3)).inverse();
}

void store_vector(const Vec3& vector, float* out) { std::ranges::copy(to_offset(vector), out); }

void store_rows(const Quat& rotation, float* out) {
  store_vector(rotation.inverse().rotate(Vec3::axis(0)), out);
  store_vector(rotation.inverse().rotate(Vec3::axis(1)), out + 3);
}

/// For each frame, the transform from its local space to the world.
std::vector<Transform> local_spaces(std::span<const float> features) {
  std::vector<Transform> spaces(features.size() / kWidth);
  Transform space;
  double heading = 0;
  for (size_t t = 0; t < spaces.size(); ++t) {
    const float* frame = &features[t * kWidth];
    heading += turn_of(frame);
    spaces[t] = space = {Quat::about(1, heading), space.apply({{frame[0], 0, frame[1]}})};
  }
  return spaces;
}

/// The angle about y from +z to where the rotation takes +z.
double yaw_of(const Quat& rotation) {
  const Vec3 forward = rotation.rotate(Vec3::axis(2));
  return math::atan2(forward[0], forward[2]);
}

}  // namespace

double turn_of(const float* frame) { return -yaw_of(rotation_of_rows(frame + kTurn)); }

Array<float> joints_of(std::span<const float> features) {
  const std::vector<Transform> spaces = local_spaces(features);
  Array<float> positions({std::ssize(spaces), humanml::kJoints, 3});
  for (int64_t t = 0; t < positions.rows(); ++t) {
    for (int64_t joint = 0; joint < humanml::kJoints; ++joint)
      store_vector(spaces[t].apply(local_position(&features[t * kWidth], joint)), &positions.row(t)[3 * joint]);
  }
  return positions;
}

BakedAnimation animation_of(std::span<const float> features, double fps) {
  const std::vector<Transform> spaces = local_spaces(features);
  const humanml::Rig rig = humanml::rig(humanml::kJoints);
  std::array<Track, humanml::kJoints> tracks;
  std::array<Vec3, humanml::kJoints> bone_sums{};
  for (size_t t = 0; t < spaces.size(); ++t) {
    const float* frame = &features[t * kWidth];
    std::array<Quat, humanml::kJoints> local{rotation_of_rows(frame + kRotations)};
    tracks[0].rotations.push_back(spaces[t].rotation * local[0]);
    tracks[0].translations.push_back(spaces[t].apply(local_position(frame, 0)));
    for (int64_t joint = 1; joint < humanml::kJoints; ++joint) {
      const int parent = rig[joint].parent;
      local[joint] =
          local[parent] * tracks[joint].rotations.emplace_back(rotation_of_rows(frame + kRotations + 6 * joint));
      bone_sums[joint] = bone_sums[joint] +
                         local[parent].inverse().rotate(local_position(frame, joint) - local_position(frame, parent));
    }
  }
  std::vector<humanml::RigJoint> measured(rig.begin(), rig.end());
  for (size_t joint = 0; joint < measured.size(); ++joint)
    measured[joint].offset = to_offset(bone_sums[joint] * (1 / static_cast<double>(spaces.size())));
  std::vector<int> numbers;
  Animation animation{skeleton_of(measured, numbers), 1 / fps, std::ssize(spaces)};
  for (const int joint : numbers) animation.tracks.push_back(std::move(tracks[joint]));
  return bake(std::move(animation));
}

Array<float> features_of(std::span<const BodyPose> poses) {
  const humanml::Rig rig = humanml::rig(humanml::kJoints);
  double floor = HUGE_VAL;
  for (const BodyPose& pose : poses) {
    for (const Transform& joint : pose) floor = std::min(floor, joint.translation[1]);
  }
  Array<float> features({std::ssize(poses), kWidth});
  Transform to_local_before;
  for (int64_t t = 0; t < features.rows(); ++t) {
    const BodyPose& pose = poses[t];
    const Vec3 ground{{pose[0].translation[0], floor, pose[0].translation[2]}};
    const Transform to_local = Transform{Quat::about(1, yaw_of(pose[0].rotation)), ground}.inverse();
    if (t == 0) to_local_before = to_local;
    float* frame = features.row(t).data();
    const Vec3 move = to_local_before.apply(ground);
    frame[0] = static_cast<float>(move[0]);
    frame[1] = static_cast<float>(move[2]);
    store_rows(to_local.rotation * to_local_before.rotation.inverse(), frame + kTurn);
    for (int64_t joint = 0; joint < humanml::kJoints; ++joint) {
      const Vec3 position = to_local.apply(pose[joint].translation);
      store_vector(position, frame + kPositions + 3 * joint);
      if (t > 0) store_vector(position - local_position(frame - kWidth, joint), frame + kVelocities + 3 * joint);
      const Quat to_parent = joint == 0 ? to_local.rotation : pose[rig[joint].parent].rotation.inverse();
      store_rows(to_parent * pose[joint].rotation, frame + kRotations + 6 * joint);
    }
    to_local_before = to_local;
  }
  return features;
}

Array<float> mirrored(const Array<float>& features) {
  // Mirroring in x negates a vector's x, and those cells of a matrix that are in its first row or column but not both.
  static constexpr std::array<float, 3> kVectorSigns{-1, 1, 1};
  static constexpr std::array<float, 6> kRowSigns{1, -1, -1, -1, 1, 1};
  const humanml::Rig rig = humanml::rig(humanml::kJoints);
  Array<float> result(features.shape());
  for (int64_t t = 0; t < features.rows(); ++t) {
    const auto copy = [&](int64_t from, int64_t to, std::span<const float> signs) {
      for (size_t i = 0; i < signs.size(); ++i) result.row(t)[to + i] = signs[i] * features.row(t)[from + i];
    };
    copy(0, 0, std::span(kVectorSigns).first(2));
    copy(kTurn, kTurn, kRowSigns);
    for (int64_t joint = 0; joint < humanml::kJoints; ++joint) {
      // Each right joint follows its left one.
      const int64_t twin = joint + (rig[joint].name.starts_with("left")    ? 1
                                    : rig[joint].name.starts_with("right") ? -1
                                                                           : 0);
      for (const int64_t first : {kPositions, kVelocities}) copy(first + 3 * twin, first + 3 * joint, kVectorSigns);
      copy(kRotations + 6 * twin, kRotations + 6 * joint, kRowSigns);
    }
  }
  return result;
}

}  // namespace kinetok::motion_streamer
