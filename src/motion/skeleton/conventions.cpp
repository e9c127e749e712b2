#include "motion/skeleton/conventions.h"

#include <algorithm>

#include "kinetok/base/error.h"
#include "motion/humanoid/bound_rig.h"

namespace kinetok {
namespace {

constexpr double kNearGround = 0.15;           // of the body's extent along an axis
constexpr double kLeastTravel = 0.002;         // of the skeleton's size, for a joint to be the root
constexpr double kBoneHeightTolerance = 0.12;  // of a height estimated from bone lengths
constexpr double kLeastPersonMm = 1200;
constexpr double kMostPersonMm = 2100;
constexpr double kUsualPersonMm = 1700;

std::vector<UnitGuess> usual_units() {
  return {{1000, "metres"}, {304.8, "feet"},     {100, "decimetres"}, {25.4 / 0.45, "CMU units"},
          {25.4, "inches"}, {10, "centimetres"}, {1, "millimetres"}};
}

template <class Visit>
void for_each_pose(const ClipSample& sample, const Conventions& known, const Visit& visit) {
  for (int64_t t = 0; t < sample.frames.rows(); ++t) {
    visit(world_pose(sample.skeleton, known.position_channels, sample.frames.row(t)));
  }
}

/// The mean direction of a world axis as the root sees it. It keeps unit length if the root only turns about it.
Vec3 axis_seen_by_root(std::span<const ClipSample> samples, const Conventions& known, int axis) {
  Vec3 sum;
  double count = 0;
  for (const ClipSample& sample : samples) {
    for_each_pose(sample, known, [&](const Pose& world) {
      sum = sum + world[known.root_joint].rotation.inverse().rotate(Vec3::axis(axis));
      ++count;
    });
  }
  return sum * (1 / count);
}

/// One clip's evidence for each axis: bodies are long along it, stand near zero on it, and travel across it.
/// The last two each count half as much as the first.
Vec3 up_evidence(const ClipSample& sample, const Conventions& known) {
  Vec3 evidence;
  Box travel;
  double size = 1e-12;
  for_each_pose(sample, known, [&](const Pose& world) {
    const Box box = bounding_box(sample.skeleton, world);
    size = std::max(size, norm(box.extent()));
    for (int axis = 0; axis < 3; ++axis) {
      evidence[axis] += box.extent()[axis] / size;
      if (std::abs(box.low[axis]) < kNearGround * box.extent()[axis]) evidence[axis] += 0.5;
    }
    travel.include(world[known.root_joint].translation);
  });
  return evidence * (1 / static_cast<double>(sample.frames.rows())) -
         travel.extent() * (0.5 / (size + norm(travel.extent())));
}

/// Empty if the skeleton is no humanoid.
std::optional<double> height_by_bones(const ClipSample& sample, const Conventions& known) {
  RigDescription rig{sample.skeleton};
  rig.samples.resize(sample.frames.rows());
  for (int64_t t = 0; t < sample.frames.rows(); ++t)
    read_pose(sample.skeleton, known.position_channels, sample.frames.row(t), rig.samples[t]);
  try {
    return BoundRig(rig).standing_height();
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<PositionChannels> detect_position_channels(const Skeleton& skeleton, std::span<const float> frame) {
  double from_zero = 0;
  double from_offset = 0;
  size_t column = 0;
  for (const Joint& joint : skeleton) {
    for (const Channel channel : joint.channels) {
      const double value = frame[column++];
      const double offset = joint.offset[axis_of(channel)];
      if (is_rotation(channel) || joint.parent < 0 || offset == 0) continue;
      // Capped, so that one joint which really travels cannot outvote the bones.
      from_zero += std::min(std::abs(value), std::abs(offset));
      from_offset += std::min(std::abs(value - offset), std::abs(offset));
    }
  }
  if (from_zero == from_offset) return std::nullopt;
  return from_zero < from_offset / 2 ? PositionChannels::kAdd : PositionChannels::kReplace;
}

int detect_root_joint(const Skeleton& skeleton, std::span<const double> travel) {
  std::vector<size_t> carried(skeleton.size(), 1);
  for (size_t j = skeleton.size(); j-- > 0;) {
    if (skeleton[j].parent >= 0) carried[skeleton[j].parent] += carried[j];
  }
  for (int j = 0; j < std::ssize(skeleton); ++j) {
    if (2 * carried[j] > skeleton.size() && travel[j] > kLeastTravel) return j;
  }
  return 0;
}

int detect_up_axis(std::span<const ClipSample> samples, const Conventions& known) {
  Vec3 score{{-0.5, 0.2, 0}};  // most files are Y-up, and almost none X-up
  for (const ClipSample& sample : samples) {
    score = score + up_evidence(sample, known) * (1 / static_cast<double>(samples.size()));
  }
  for (int axis = 0; axis < 3; ++axis) score[axis] += norm(axis_seen_by_root(samples, known, axis));
  return static_cast<int>(std::ranges::max_element(score.at) - score.at.begin());
}

Quat detect_upright(std::span<const ClipSample> samples, const Conventions& known) {
  const Vec3 seen = axis_seen_by_root(samples, known, known.up_axis);
  const auto magnitude = [](double value) { return std::abs(value); };
  const auto axis = static_cast<int>(std::ranges::max_element(seen.at, {}, magnitude) - seen.at.begin());
  const Vec3 own = Vec3::axis(axis) * (seen[axis] < 0 ? -1 : 1);
  const Vec3 up = Vec3::axis(known.up_axis);
  if (dot(own, up) < 0) return {0, perpendicular(up)};
  return normalized({1 + dot(own, up), cross(own, up)});
}

double standing_height(std::span<const ClipSample> samples, const Conventions& known) {
  std::vector<double> heights;
  for (const ClipSample& sample : samples) {
    for_each_pose(sample, known, [&](const Pose& world) {
      heights.push_back(bounding_box(sample.skeleton, world).extent()[known.up_axis]);
    });
  }
  // Above the crouches, and below the raised arms.
  std::ranges::sort(heights);
  const double posed = heights[heights.size() * 7 / 10];
  const double by_bones = height_by_bones(samples.front(), known).value_or(posed);
  return std::abs(posed - by_bones) > kBoneHeightTolerance * by_bones ? by_bones : posed;
}

UnitGuess guess_unit(double height) {
  for (const UnitGuess& unit : usual_units()) {
    if (height * unit.unit_mm >= kLeastPersonMm && height * unit.unit_mm <= kMostPersonMm) return unit;
  }
  return {height > 1e-6 ? kUsualPersonMm / height : 10, ""};  // with no height at all, centimetres
}

std::optional<UnitGuess> usual_unit_near(double unit_mm) {
  const auto gap = [&](const UnitGuess& unit) { return std::abs(math::log(unit.unit_mm / unit_mm)); };
  const UnitGuess nearest = std::ranges::min(usual_units(), {}, gap);
  return gap(nearest) < math::log(kMostPersonMm / kLeastPersonMm) / 2 ? std::optional(nearest) : std::nullopt;
}

}  // namespace kinetok
