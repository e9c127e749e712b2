#include "motion/skeleton/synthetic.h"

#include <algorithm>

#include "base/random.h"
#include "base/text.h"
#include "motion/skeleton/pose.h"

namespace kinetok {
namespace {

constexpr double kFps = 30;
constexpr double kLegLength = 84;

// Joint indices. Each limb's joints are consecutive, and the left limb comes first.
constexpr int kHips = 0;
constexpr int kSpine = 1;
constexpr int kChest = 2;
constexpr int kSkull = 4;
constexpr std::array<int, 2> kArms{5, 8};    // upper arm, forearm, hand
constexpr std::array<int, 2> kLegs{11, 15};  // thigh, shin, foot, toes

/// Faces +Z, with the arms hanging.
Skeleton humanoid(float size) {
  using enum Channel;
  Skeleton joints;
  const auto add = [&](std::string name, int parent, float x, float y, float z) {
    joints.push_back({std::move(name), parent, {x * size, y * size, z * size}, {kZRotation, kXRotation, kYRotation}});
    return static_cast<int>(joints.size()) - 1;
  };
  const auto end = [&](float y, float z) { joints.back().end_sites.push_back({0, y * size, z * size}); };
  add("Hips", -1, 0, 0, 0);
  joints[kHips].channels = {kXPosition, kYPosition, kZPosition, kYRotation, kXRotation, kZRotation};
  add("Spine", kHips, 0, 12, 0);
  add("Chest", kSpine, 0, 16, 0);
  add("Head", add("Neck", kChest, 0, 22, 0), 0, 10, 1);
  end(16, 0);
  for (const float side : {1.0F, -1.0F}) {
    const std::string prefix = side > 0 ? "Left" : "Right";
    const int arm = add(prefix + "Arm", kChest, 19 * side, 17, 0);
    add(prefix + "Hand", add(prefix + "ForeArm", arm, 0, -29, 0), 0, -25, 0);
    end(-16, 0);
  }
  for (const float side : {1.0F, -1.0F}) {
    const std::string prefix = side > 0 ? "Left" : "Right";
    const int shin = add(prefix + "Leg", add(prefix + "UpLeg", kHips, 9 * side, -5, 0), 0, -43, 0);
    add(prefix + "Toe", add(prefix + "Foot", shin, 0, -41, 0), 0, -6, 13);
    end(0, 6);
  }
  return joints;
}

/// Degrees forwards about x, then outwards about z, then about y.
Quat bend(double pitch, double roll = 0, double yaw = 0) {
  return Quat::about(1, yaw * kRadiansPerDegree) * Quat::about(2, roll * kRadiansPerDegree) *
         Quat::about(0, pitch * kRadiansPerDegree);
}

struct Style {
  double cadence;    // strides a second
  double swing;      // degrees at the hip
  double knee;       // degrees at the top of the swing
  double elbow;      // degrees
  double lean;       // degrees
  double turn_rate;  // radians a second
  double hop;        // centimetres
  double wave_rate;  // waves a second
  int waving_arm;    // -1 for neither
  double drift;      // phase of the slow changes of pace, route and gaze
};

template <class Draw>
Style pick_style(Activity activity, Draw& draw) {
  Style style{draw(0.75, 1.05), draw(18, 28), draw(45, 62), draw(10, 30), draw(-1, 7), draw(-0.25, 0.25), 0,
              draw(1.4, 2.4),   -1,           draw(0, 6.3)};
  if (activity == Activity::kRun) {
    style = {draw(1.25, 1.5), draw(32, 42), draw(80, 105),   draw(70, 95), draw(7, 14),
             style.turn_rate, draw(4, 8),   style.wave_rate, -1,           style.drift};
  } else if (activity == Activity::kTurn) {
    style.turn_rate = draw(0.9, 1.8) * (draw(0, 1) < 0.5 ? -1 : 1);
    style.swing *= draw(0.4, 0.9);
  } else if (activity == Activity::kWave) {
    const double pace = std::max(0.0, draw(-0.8, 0.8));
    style.swing *= pace;
    style.knee *= pace;
    style.turn_rate *= pace;
    style.waving_arm = draw(0, 1) < 0.5 ? 0 : 1;
  }
  return style;
}

void pose_limbs(const Style& style, double seconds, double phase, double swing, Pose& pose) {
  for (int side = 0; side < 2; ++side) {
    const double outwards = side == 0 ? 1 : -1;
    const double own = phase + side * kPi;
    const double lift = std::pow(0.5 + 0.5 * math::cos(own + 0.5), 2);
    const double hip = -swing * math::sin(own) - 0.2 * style.knee * lift - style.lean;
    const double knee = 4 + style.knee * lift;
    pose[kLegs[side]].rotation = bend(hip, 1.5 * outwards);
    pose[kLegs[side] + 1].rotation = bend(knee);
    pose[kLegs[side] + 2].rotation = bend(-0.6 * (hip + knee + style.lean));
    pose[kLegs[side] + 3].rotation = bend(-0.6 * swing * std::pow(std::max(0.0, -math::sin(own)), 2));

    const double raised = side == style.waving_arm ? std::clamp(1 - 1.5 * math::cos(1.3 * seconds), 0.0, 1.0) : 0;
    const double up = raised * raised * (3 - 2 * raised);
    const double wave = math::sin(2 * kPi * style.wave_rate * seconds);
    pose[kArms[side]].rotation = bend((1 - up) * 0.9 * swing * math::sin(own) - 15 * up, outwards * (7 + 90 * up));
    pose[kArms[side] + 1].rotation =
        bend((1 - up) * (0.3 * swing * (math::sin(own) - 1) - style.elbow), outwards * up * (70 + 25 * wave));
    pose[kArms[side] + 2].rotation = bend(0.2 * swing * math::sin(own - 0.6), outwards * up * 15 * wave);
  }
}

}  // namespace

BakedAnimation synthetic_clip(Activity activity, uint64_t seed, int64_t frames) {
  uint64_t draws = 0;
  auto draw = [&](double least, double most) { return least + (most - least) * random_unit({seed, draws++}); };
  const double size = std::round(draw(90, 110)) / 100;
  const Style style = pick_style(activity, draw);
  double heading = draw(-kPi, kPi);
  double phase = draw(0, 2 * kPi);
  Vec3 place{{draw(-200, 200), 0, draw(-200, 200)}};

  BakedAnimation clip{humanoid(static_cast<float>(size)), 0.0333333, {}};
  std::vector<float> channels(channel_count(clip.skeleton));
  clip.frames = Array<float>({frames, std::ssize(channels)});
  Pose pose;
  read_pose(clip.skeleton, PositionChannels::kReplace, channels, pose);
  for (int64_t frame = 0; frame < frames; ++frame) {
    const double seconds = static_cast<double>(frame) / kFps;
    const double slow = math::sin(0.7 * seconds + style.drift);
    const double swing = style.swing * (1 + 0.15 * slow);
    const double turn_rate = style.turn_rate * (1 + 0.6 * math::sin(0.9 * seconds - style.drift));
    const double speed = 4 * kLegLength * size * math::sin(swing * kRadiansPerDegree) * style.cadence;
    phase += 2 * kPi * style.cadence / kFps;
    heading += turn_rate / kFps;
    place = place + Vec3{{math::sin(heading), 0, math::cos(heading)}} * (speed / kFps);

    const double sway = swing * math::sin(phase);
    pose[kHips] = {Quat::about(1, heading) * bend(style.lean, -0.015 * speed * turn_rate, -0.2 * sway), place};
    pose[kSpine].rotation = bend(0.3 * style.lean, 1.5 * slow, 0.15 * sway);
    pose[kChest].rotation = bend(0, 0, 0.25 * sway + 5 * turn_rate);
    pose[kSkull].rotation =
        bend(4 * slow - style.lean, 0, 12 * turn_rate + 10 * math::sin(1.1 * seconds + 2 * style.drift));
    pose_limbs(style, seconds, phase, swing, pose);

    Pose world = pose;
    to_world(clip.skeleton, world);
    pose[kHips].translation[1] = style.hop * std::pow(math::sin(phase), 2) - bounding_box(clip.skeleton, world).low[1];
    write_pose(clip.skeleton, PositionChannels::kReplace, pose, channels);
    std::ranges::copy(channels, clip.frames.row(frame).begin());
  }
  return clip;
}

}  // namespace kinetok
