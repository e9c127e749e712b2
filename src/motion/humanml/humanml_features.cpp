#include "motion/humanml/humanml_features.h"

#include <algorithm>

#include "base/fail.h"

namespace kinetok::humanml {
namespace {

using Joints = std::array<Vec3, kJoints>;

constexpr Vec3 kAhead{{0, 0, 1}};
constexpr std::array<int, 4> kFeet{kLeftAnkle, kLeftFoot, kRightAnkle, kRightFoot};
constexpr double kStillSquaredMove = 0.002;  // in square metres, from one frame to the next
constexpr int kHeadingSigma = 20;            // frames

/// The data set measures a joint's rotation from this direction of the bone that ends there.
Vec3 measured_from(int joint) {
  if (joint == kLeftHip || joint == kLeftCollar) return {{1, 0, 0}};
  if (joint == kRightHip || joint == kRightCollar) return {{-1, 0, 0}};
  if (joint == kLeftFoot || joint == kRightFoot || joint == kHead) return kAhead;
  const bool rises = joint == kSpine1 || joint == kSpine2 || joint == kSpine3 || joint == kNeck;
  return {{0, rises ? 1.0 : -1.0, 0}};
}

/// `hip_sign` is 1 for the way that the body faces. The data set's headings take the hips the wrong way round.
Vec3 forward_of(const Joints& joints, double hip_sign) {
  const Vec3 across =
      (joints[kRightHip] - joints[kLeftHip]) * hip_sign + joints[kRightShoulder] - joints[kLeftShoulder];
  return cross(Vec3::axis(1), unit_or(across, {}));
}

/// What turns a level direction to +z.
Quat to_ahead(const Vec3& forward) { return Quat::about(1, -math::atan2(forward[0], forward[2])); }

/// Keeps each bone's direction, and scales the root's path by the length of the leg.
std::vector<Joints> on_own_body(const Array<float>& given) {
  const Rig own = rig(kJoints);
  const auto at = [&](int64_t t, int64_t joint) { return Vec3::from(given.data() + 3 * (t * kJoints + joint)); };
  const auto bone = [&](int64_t t, int joint) { return at(t, joint) - at(t, own[joint].parent); };
  const auto length = [&](int joint) { return norm(Vec3::from(own[joint].offset.data())); };
  const double leg = norm(bone(0, kRightKnee)) + norm(bone(0, kRightAnkle));
  if (leg < 1e-9) fail("its right leg has no length in the first frame");
  std::vector<Joints> frames(given.rows());
  for (int64_t t = 0; t < given.rows(); ++t) {
    frames[t][0] = at(t, 0) * ((length(kRightKnee) + length(kRightAnkle)) / leg);
    for (int joint = 1; joint < kJoints; ++joint)
      frames[t][joint] = frames[t][own[joint].parent] + unit_or(bone(t, joint), measured_from(joint)) * length(joint);
  }
  return frames;
}

void move_to_start(std::vector<Joints>& frames) {
  Vec3 start = frames.front()[0];
  for (const Joints& joints : frames) {
    for (const Vec3& joint : joints) start[1] = std::min(start[1], joint[1]);
  }
  const Quat turn = to_ahead(forward_of(frames.front(), 1));
  for (Joints& joints : frames) {
    for (Vec3& joint : joints) joint = turn.rotate(joint - start);
  }
}

/// For each frame, what turns its smoothed heading to +z. The first frame's is the identity.
std::vector<Quat> headings_of(const std::vector<Joints>& frames) {
  constexpr int64_t kReach = int64_t{4} * kHeadingSigma;
  std::vector<Vec3> forwards(frames.size());
  std::ranges::transform(frames, forwards.begin(), [](const Joints& joints) { return forward_of(joints, -1); });
  std::array<double, 2 * kReach + 1> weights{};
  for (int64_t i = -kReach; i <= kReach; ++i)
    weights[i + kReach] = math::exp(-std::pow(static_cast<double>(i) / kHeadingSigma, 2) / 2);
  std::vector<Quat> headings(frames.size());
  for (int64_t t = 1; t < std::ssize(frames); ++t) {
    Vec3 sum;
    for (int64_t i = -kReach; i <= kReach; ++i)
      sum = sum + forwards[std::clamp<int64_t>(t + i, 0, std::ssize(frames) - 1)] * weights[i + kReach];
    headings[t] = to_ahead(sum);
  }
  return headings;
}

}  // namespace

Array<float> features_of(const Array<float>& joints) {
  if (joints.rows() < 2) fail("HumanML3D's features need at least 2 frames at ", kFps, " fps");
  std::vector<Joints> frames = on_own_body(joints);
  move_to_start(frames);
  const std::vector<Quat> headings = headings_of(frames);
  const Rig own = rig(kJoints);
  Array<float> features({joints.rows() - 1, 12 * kJoints - 1});
  float* out = features.data();
  const auto put = [&](std::span<const double> values) {
    for (const double value : values) *out++ = static_cast<float>(value);
  };
  for (int64_t t = 0; t < features.rows(); ++t) {
    const Joints& now = frames[t];
    const Joints& next = frames[t + 1];
    // Past a half turn a quaternion changes its sign. The data set then turns the wrong way for a frame; this does not.
    const Quat turn = headings[t + 1] * headings[t].inverse();
    const Vec3 move = headings[t + 1].rotate(next[0] - now[0]);
    put(std::array{math::asin(std::clamp(turn.v[1], -1.0, 1.0)) * (turn.w < 0 ? -1 : 1), move[0], move[2], now[0][1]});
    for (int joint = 1; joint < kJoints; ++joint)
      put(headings[t].rotate(now[joint] - Vec3{{now[0][0], 0, now[0][2]}}).at);
    std::array<Quat, kJoints> swings{headings[t]};
    for (int joint = 1; joint < kJoints; ++joint) {
      swings[joint] = Quat::between(measured_from(joint), now[joint] - now[own[joint].parent]);
      const bool opens_arm = joint == kLeftCollar || joint == kRightCollar;
      const Quat local = swings[opens_arm ? 0 : own[joint].parent].inverse() * swings[joint];
      for (const int axis : {0, 1}) put(local.rotate(Vec3::axis(axis)).at);
    }
    for (int joint = 0; joint < kJoints; ++joint) put(headings[t].rotate(next[joint] - now[joint]).at);
    for (const int foot : kFeet) *out++ = std::pow(norm(next[foot] - now[foot]), 2) < kStillSquaredMove ? 1 : 0;
  }
  return features;
}

Array<float> mirrored(const Array<float>& joints) {
  const Rig own = rig(kJoints);
  Array<float> result(joints.shape());
  for (int64_t i = 0; i < joints.size(); ++i) {
    const std::string_view name = own[i / 3 % kJoints].name;  // each right joint follows its left one
    const int64_t to_twin = name.starts_with("left") ? 3 : name.starts_with("right") ? -3 : 0;
    result.data()[i] = joints.data()[i + to_twin] * (i % 3 == 0 ? -1.0F : 1.0F);
  }
  return result;
}

std::array<int64_t, 8> feature_groups(int64_t joints) {
  return {0, 1, 3, 4, 3 * joints + 1, 9 * joints - 5, 12 * joints - 5, 12 * joints - 1};
}

}  // namespace kinetok::humanml
