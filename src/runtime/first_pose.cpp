#include "runtime/first_pose.h"

#include <algorithm>

#include "runtime/quantizer_stream.h"

namespace kinetok {
namespace {

/// The hips stay with the root, so a twist turns a pose by a little less than its angle. Each round closes most of the
/// rest.
constexpr int kTwistRounds = 4;

}  // namespace

int64_t first_pose_levels(const Network& network) {
  constexpr int64_t kLevelsThatPredict = 5;
  return network.info.predicts ? std::min<int64_t>(kLevelsThatPredict, std::ssize(network.levels)) : 1;
}

FirstPose::FirstPose(const Network& network)
    : network_(network),
      facing_(network.path.value().facing.value()),  // NOLINT(*-unchecked-optional-access)
      ground_axes_{(facing_.up_axis + 1) % 3, (facing_.up_axis + 2) % 3},
      decoder_(network.decoder, network.decoder_filters, network.latent_width) {}

PoseDirections FirstPose::decode(std::span<const int32_t> ids, int64_t levels) {
  const int64_t steps = std::min(network_.opening_steps, std::ssize(ids) / levels);
  const int64_t used = std::min(levels, first_pose_levels(network_));
  used_ids_.clear();
  for (int64_t step = 0; step < steps; ++step) std::copy_n(&ids[step * levels], used, std::back_inserter(used_ids_));
  decoder_.reset();
  decoder_.output().clear();
  QuantizerStream(network_.quantizer, used).decode(used_ids_.data(), steps, pool_, decoder_.input().append(steps));
  decoder_.run(pool_, /*ending=*/steps < network_.opening_steps);
  return read(PathFrames(network_, /*normalized=*/true), decoder_.output().data());
}

PoseDirections FirstPose::read(const PathFrames& frames, const float* frame) const {
  constexpr double kShortest = 1e-6;
  PoseDirections pose;
  pose.reserve(3 * facing_.directions.size());
  for (const Direction& direction : facing_.directions) {
    const double x = frames.get(frame, direction.feature);
    const double y = frames.get(frame, direction.feature + 1);
    const double z = frames.get(frame, direction.feature + 2);
    const double length = std::max(std::sqrt(x * x + y * y + z * z), kShortest);
    pose.insert(pose.end(), {x / length, y / length, z / length});
  }
  return pose;
}

std::vector<GroundVector> FirstPose::joints_of(const PoseDirections& pose) const {
  const auto coordinate = [&](int64_t row) {
    const std::span<const float> weights = facing_.joints.row(row);
    double sum = weights.back();
    for (size_t i = 0; i < pose.size(); ++i) sum += weights[i] * pose[i];
    return sum;
  };
  std::vector<GroundVector> joints(facing_.joints.rows() / 2);
  for (int64_t j = 0; j < std::ssize(joints); ++j) joints[j] = {coordinate(2 * j), coordinate(2 * j + 1)};
  return joints;
}

double FirstPose::twist_towards(PoseDirections pose, const PoseDirections& target) const {
  const std::vector<GroundVector> wanted = joints_of(target);
  double total = 0;
  for (int round = 0; round < kTwistRounds; ++round) {
    // The turn that fits the joints best, by least squares, has the tangent cross / dot.
    const std::vector<GroundVector> joints = joints_of(pose);
    double cross = 0;
    double dot = 0;
    for (size_t j = 0; j < joints.size(); ++j) {
      cross += joints[j].x * wanted[j].y - joints[j].y * wanted[j].x;
      dot += joints[j].x * wanted[j].x + joints[j].y * wanted[j].y;
    }
    if (dot <= 0 || !std::isfinite(cross / dot)) break;
    const double next = std::clamp(total + cross / dot, -kLargestTwist, kLargestTwist);
    twist(pose, next - total);
    total = next;
  }
  return total;
}

void FirstPose::twist(PoseDirections& pose, double radians) const {
  for (size_t i = 0; i < facing_.directions.size(); ++i) {
    if (!facing_.directions[i].twists) continue;
    double& x = pose[3 * i + ground_axes_[0]];
    double& y = pose[3 * i + ground_axes_[1]];
    const GroundVector turned = GroundVector{x, y}.turned(radians);
    x = turned.x;
    y = turned.y;
  }
}

void FirstPose::twist(const PathFrames& frames, float* frame, double radians) const {
  const auto [cosine, sine] = GroundVector{1, 0}.turned(radians);
  for (const auto& [feature, twists] : facing_.directions) {
    if (!twists) continue;
    const double x = frames.get(frame, feature + ground_axes_[0]);
    const double y = frames.get(frame, feature + ground_axes_[1]);
    frames.set(frame, feature + ground_axes_[0], cosine * x - sine * y);
    frames.set(frame, feature + ground_axes_[1], sine * x + cosine * y);
  }
}

}  // namespace kinetok
