#include "runtime/path_decoder.h"

#include <algorithm>

namespace kinetok {
namespace {

/// In each step the correction's velocity changes by these shares of the gap at the last waypoint, and of the gap that
/// the step would add. Together they close a gap in about two steps, with little overshoot.
constexpr double kPositionGain = 0.7;
constexpr double kVelocityGain = 1.1;
/// The share of itself that the velocity loses in each step. More would make feet slide less, and the root lag more.
constexpr double kSteeringDamping = 0.05;
/// In radians. A smaller twist is dropped.
constexpr double kLeastTwist = 1e-4;

}  // namespace

PathDecoder::PathDecoder(const Network& network, int64_t columns, bool normalized)
    : frames_(network, normalized),
      width_(network.info.features),
      columns_(columns),
      path_levels_(frames_.path().levels_in(columns)) {
  if (frames_.path().facing) first_pose_.emplace(network);
}

void PathDecoder::reset() {
  progress_ = {};
  opening_ids_.clear();
  path_ids_.clear();
}

void PathDecoder::push_tokens(std::span<const int32_t> tokens) {
  for (; !tokens.empty(); tokens = tokens.subspan(columns_)) {
    if (std::ssize(opening_ids_) < frames_.network().opening_steps * (columns_ - path_levels_))
      frames_.network().append_body_ids(tokens.first(columns_), columns_, opening_ids_);
    for (int64_t level = 0; level < path_levels_; ++level) path_ids_.push_back(tokens[frames_.path().columns[level]]);
  }
}

void PathDecoder::steer(std::span<float> frames) {
  const Network& network = frames_.network();
  std::span<const int32_t> waiting = path_ids_;
  for (; !frames.empty() && !waiting.empty(); waiting = waiting.subspan(path_levels_), ++progress_.steps) {
    const int64_t count = progress_.steps == 0 ? network.opening_frames : network.info.stride;
    const std::span<float> step = frames.first(std::min<int64_t>(count * width_, std::ssize(frames)));
    if (progress_.steps == 0) {
      open(step, waiting.front());
    } else {
      approach(step, waiting.first(path_levels_));
    }
    frames = frames.subspan(step.size());
  }
  path_ids_.erase(path_ids_.begin(), path_ids_.end() - std::ssize(waiting));
  follow(frames, progress_.trust, progress_.velocity);  // a clip's last frames come after its last waypoint
}

void PathDecoder::open(std::span<float> frames, int32_t id) {
  if (first_pose_) {
    PoseDirections target = first_pose_->decode(opening_ids_, columns_ - path_levels_);
    first_pose_->twist(target, std::clamp(frames_.code(0, id).turn / kTurnPerTwist, -kLargestTwist, kLargestTwist));
    progress_.twist = first_pose_->twist_towards(first_pose_->read(frames_, frames.data()), target);
  }
  // No waypoint says yet whether the body stands, so motion that is as slow as the network's drift is left out.
  const int64_t count = std::ssize(frames) / width_;
  GroundMotion sum;
  for (int64_t t = 0; t < count; ++t) {
    const FrameMotion motion = frames_.motion(&frames[t * width_]);
    sum = sum + GroundMotion{motion.turn, motion.move};
  }
  const double steps = static_cast<double>(count) / static_cast<double>(frames_.network().info.stride);
  const double slowness = sum.length(frames_.path().turn_radius_mm) / steps / frames_.path().slow_mm;
  progress_.trust = std::clamp(slowness - 1, 0.0, 1.0);

  if (frames_.skipped_frames() > 0) {
    if (first_pose_) first_pose_->twist(frames_, frames.data(), progress_.twist);
    const FrameMotion motion = frames_.motion(frames.data());
    frames_.set_motion(frames.data(), {motion.turn * progress_.trust, motion.move * progress_.trust});
    frames = frames.subspan(width_);
  }
  follow(frames, progress_.trust, {});
}

void PathDecoder::approach(std::span<float> frames, std::span<const int32_t> ids) {
  const PathCodebooks& path = frames_.path();
  const GroundMotion code = frames_.code(0, ids.front());
  GroundMotion offset;
  for (int64_t level = 1; level < path_levels_; ++level) offset = offset + frames_.code(level, ids[level]);
  const double travel = (code + offset - progress_.offset).length(path.turn_radius_mm);
  const double trust = std::min(travel / path.slow_mm, 1.0);
  const GroundMotion gap = progress_.waypoint.then(progress_.offset) - progress_.place;
  progress_.waypoint = progress_.waypoint.then(code * (progress_.steps == 1 ? frames_.first_waypoint_scale() : 1));
  progress_.offset = offset;
  const GroundMotion target = progress_.waypoint.then(offset);

  const double per_frame = static_cast<double>(width_) / static_cast<double>(frames.size());
  GroundMotion velocity = progress_.velocity;
  const auto next_velocity = [&] {
    const GroundMotion added_gap = target - destination(frames, trust, velocity) - gap;
    return velocity * (1 - kSteeringDamping) + (gap * kPositionGain + added_gap * kVelocityGain) * per_frame;
  };
  // The heading comes first, because it decides which way the network's moves go.
  velocity.turn = next_velocity().turn;
  velocity.move = next_velocity().move;
  follow(frames, trust, velocity);
}

GroundMotion PathDecoder::advance(GroundMotion& place, const float* frame, double share, double trust,
                                  const GroundMotion& velocity) const {
  const FrameMotion own = frames_.motion(frame);
  const double kept = progress_.trust + share * (trust - progress_.trust);
  const GroundMotion correction = progress_.velocity + (velocity - progress_.velocity) * share;
  const double turn = kept * own.turn + correction.turn;
  const GroundMotion change{turn, own.move.turned(place.turn + turn) * kept + correction.move};
  place = place + change;
  return change;
}

GroundMotion PathDecoder::destination(std::span<const float> frames, double trust, const GroundMotion& velocity) const {
  GroundMotion place = progress_.place;
  const int64_t count = std::ssize(frames) / width_;
  for (int64_t t = 0; t < count; ++t)
    advance(place, &frames[t * width_], static_cast<double>(t + 1) / static_cast<double>(count), trust, velocity);
  return place;
}

void PathDecoder::follow(std::span<float> frames, double trust, const GroundMotion& velocity) {
  const int64_t count = std::ssize(frames) / width_;
  for (int64_t t = 0; t < count; ++t) {
    float* frame = &frames[t * width_];
    const double share = static_cast<double>(t + 1) / static_cast<double>(count);
    const GroundMotion change = advance(progress_.place, frame, share, trust, velocity);
    frames_.set_motion(frame, {change.turn, change.move.turned(-progress_.place.turn)});
    if (!first_pose_ || std::abs(progress_.twist) < kLeastTwist) continue;
    // The twist suits the first pose only, so it fades as the body moves on. A body that stands keeps it.
    progress_.twist *= 1 - trust / static_cast<double>(frames_.network().info.stride);
    first_pose_->twist(frames_, frame, progress_.twist);
  }
  progress_.trust = trust;
  progress_.velocity = velocity;
}

Tokens body_tokens(const Network& network, const Tokens& tokens) {
  std::vector<int32_t> ids;
  network.append_body_ids(tokens.values(), tokens.row_size(), ids);
  return {{tokens.rows(), network.body_levels_in(tokens.row_size())}, std::move(ids)};
}

void steer_along_path(const Network& network, const Tokens& tokens, bool normalized, std::span<float> frames) {
  if (network.body_levels_in(tokens.row_size()) == tokens.row_size()) return;
  PathDecoder decoder(network, tokens.row_size(), normalized);
  decoder.push_tokens(tokens.values());
  decoder.steer(frames);
}

}  // namespace kinetok
