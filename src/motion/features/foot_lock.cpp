#include "motion/features/foot_lock.h"

#include <algorithm>

#include "motion/skeleton/two_bone_ik.h"

namespace kinetok {
namespace {

// Lengths are in body heights, and speeds in body heights per second. Contact fades between a pair's two values.
constexpr double kFootHeight = 0.1;  // above the lowest joint of the usual pose
constexpr double kShortestLeg = 0.15;
constexpr std::array kContactHeight{0.05, 0.1};
constexpr std::array kContactSpeed{0.16, 0.4};
/// A foot that needs a correction this large is really sliding, and is released.
constexpr std::array kLongestShift{0.015, 0.05};
constexpr double kEaseSeconds = 0.02;
/// Shifting the root does not distort the pose, so the root's correction may decay more slowly than a foot's.
constexpr double kRootFadeSeconds = 0.6;
constexpr double kFootFadeSeconds = 0.15;
/// In place of that while the foot is planted, with `RootSource::kPathTokens`.
constexpr double kPlantedFadeSeconds = 1;
/// The tokens' bits per second at and below which the tolerance is 2, and from which it is 1.
constexpr std::array kTolerantRates{100.0, 800.0};
constexpr double kKneeDamping = 0.1;

/// 1 below the range and 0 above it, with a smooth step between.
double below(double value, const std::array<double, 2>& range) {
  const double share = std::clamp((range[1] - value) / (range[1] - range[0]), 0.0, 1.0);
  return share * share * (3 - 2 * share);
}

/// The factor by which an exponential decay with the time constant `seconds` shrinks a value in one frame.
double decay_per_frame(double seconds, double fps) { return math::exp(-1 / (seconds * fps)); }

/// On a path the root cannot give way, so the coarser the tokens, the faster and further a planted foot slides.
double tolerance_for(RootSource source, double bits_per_second) {
  if (source != RootSource::kPathTokens) return 1;
  const auto [coarse, fine] = kTolerantRates;
  return 1 + math::log(fine / std::clamp(bits_per_second, coarse, fine)) / math::log(fine / coarse);
}

}  // namespace

FootLock::FootLock(const PoseLayout& layout, const Body& body, const ConventionDifference& difference,
                   std::span<const float> usual_frame, RootSource root_source, double bits_per_second)
    : layout_(layout),
      body_(difference.unit_mm == 0 && difference.axes == 0 && !difference.other_position_channels ? body
                                                                                                   : layout.body),
      skeleton_(body_.skeleton),
      root_source_(root_source),
      tolerance_(tolerance_for(root_source, bits_per_second)),
      builder_(layout, body_) {
  const auto [unit_mm, up, root, mode] = layout.conventions;
  const double height = layout.height_mm / unit_mm;
  builder_.build(usual_frame, {}, pose_);
  to_world(skeleton_, pose_);
  const int end = subtree_end(skeleton_, root);
  double lowest = HUGE_VAL;
  for (int j = root; j < end; ++j) lowest = std::min(lowest, pose_[j].translation[up]);
  const auto place = [&](size_t feature) { return pose_[layout.rotations[feature].joint].translation; };

  for (int tip = root + 1; tip < end; ++tip) {
    if (subtree_end(skeleton_, tip) != tip + 1 || pose_[tip].translation[up] > lowest + kFootHeight * height) continue;
    std::vector<size_t> chain;  // indices of the rotating joints' features, from the tip up
    for (int j = tip; j != root; j = skeleton_[j].parent) {
      const auto found = std::ranges::find(layout.rotations, j, &RotationFeature::joint);
      if (found != layout.rotations.end()) chain.push_back(found - layout.rotations.begin());
    }
    // The thigh and the shin are the two consecutive bones with the largest vertical drop.
    Leg leg{};
    double most = std::pow(kShortestLeg * height / 2, 2);
    for (size_t i = 0; i + 2 < chain.size(); ++i) {
      const double shin = (place(chain[i + 1]) - place(chain[i]))[up];
      const double drop = std::max(shin, 0.0) * (place(chain[i + 2]) - place(chain[i + 1]))[up];
      if (drop <= most) continue;
      most = drop;
      leg.features = {chain[i + 2], chain[i + 1], chain[i]};
    }
    const auto same_hip = [&](const Leg& other) { return other.features[0] == leg.features[0]; };
    if (leg.features[2] != 0 && std::ranges::none_of(legs_, same_hip)) legs_.push_back(leg);
  }
  if (legs_.size() < 2) legs_.clear();  // a single limb on the ground is a robot arm's base, or a neck
}

void FootLock::apply(std::span<float> frame, RootPlace& root) {
  if (legs_.empty()) return;
  const int up = layout_.conventions.up_axis;
  builder_.build(frame, root, pose_);
  to_world(skeleton_, pose_);
  double lowest = HUGE_VAL;
  for (const Transform& joint : std::span(pose_).subspan(layout_.conventions.root_joint))
    lowest = std::min(lowest, joint.translation[up]);
  if (before_.empty()) {
    for (Leg& leg : legs_) leg = {leg.features};
    root_shift_ = {};
    root_before_ = root;
    std::swap(pose_, before_);
    return;
  }

  // Sliding that all planted feet share is more often an error of the root than of the legs.
  Vec3 skate;
  double contact = 0;
  for (Leg& leg : legs_) {
    find_contact(leg, lowest);
    skate = skate + leg.skate;
    contact += leg.contact;
  }
  const Vec3 shift = root_source_ == RootSource::kVelocities
                         ? next_shift(root_shift_, skate * (1 / std::max(contact, 1.0)),
                                      decay_per_frame(kRootFadeSeconds, layout_.fps))
                         : Vec3{};
  const Vec3 root_move = shift - std::exchange(root_shift_, shift);
  for (Leg& leg : legs_) {
    double decay = decay_per_frame(kFootFadeSeconds, layout_.fps);
    if (root_source_ == RootSource::kPathTokens)
      decay = std::lerp(decay, decay_per_frame(kPlantedFadeSeconds, layout_.fps), leg.contact);
    leg.shift = next_shift(leg.shift, leg.skate + root_move * leg.contact, decay);
    bend(leg, Quat::about(up, -root.heading), frame);
  }
  for (int axis = 0; axis < 2; ++axis) root.ground[axis] += shift[(up + 1 + axis) % 3] * layout_.conventions.unit_mm;
  const RootStep step = step_between(std::exchange(root_before_, root), root);
  frame[1] = static_cast<float>(step.move[0]);
  frame[2] = static_cast<float>(step.move[1]);
  std::swap(pose_, before_);
}

/// A foot's contact is the largest contact of its joints, so that the foot can roll from heel to toe.
void FootLock::find_contact(Leg& leg, double lowest) const {
  const int up = layout_.conventions.up_axis;
  const double height = layout_.height_mm / layout_.conventions.unit_mm;
  const int ankle = joint_of(leg, 2);
  Vec3 move;
  double total = 0;
  double contact = 0;
  for (int j = ankle, end = subtree_end(skeleton_, ankle); j < end; ++j) {
    const Vec3 own = pose_[j].translation - before_[j].translation;
    const double planted = below((pose_[j].translation[up] - lowest) / height, kContactHeight) *
                           below(norm(own) * layout_.fps / height / tolerance_, kContactSpeed);
    move = move + own * planted;
    total += planted;
    contact = std::max(contact, planted);
  }
  move = total > 0 ? move * (1 / total) : Vec3{};
  move[up] = 0;
  leg.contact = std::min(contact, std::lerp(contact, leg.contact, decay_per_frame(kEaseSeconds, layout_.fps)));
  leg.skate = move * leg.contact;
}

Vec3 FootLock::next_shift(const Vec3& shift, const Vec3& skate, double decay) const {
  const double heights = norm(shift) * layout_.conventions.unit_mm / layout_.height_mm;
  const double grip = dot(skate, shift) < 0 ? below(heights / tolerance_, kLongestShift) : 1;
  return shift * decay - skate * grip;
}

void FootLock::bend(const Leg& leg, const Quat& to_heading, std::span<float> frame) const {
  const auto place = [&](size_t index) { return pose_[joint_of(leg, index)].translation; };
  const auto [upper, lower] = TwoBoneIk{place(0), place(1), place(2), place(2) + leg.shift, kKneeDamping}.solve();
  // The foot keeps its world rotation. `turns[i]` is the change to the parent of the leg's joint i.
  const std::array turns{Quat{}, upper, lower, Quat{}};
  for (size_t i = 0; i < leg.features.size(); ++i) {
    const RotationFeature& feature = layout_.rotations[leg.features[i]];
    const Quat outer =
        feature.from_heading ? to_heading : (turns[i] * pose_[skeleton_[feature.joint].parent].rotation).inverse();
    put_rotation(feature, outer * turns[i + 1] * pose_[feature.joint].rotation,
                 &frame[PoseLayout::kRootFeatures + 6 * leg.features[i]]);
  }
}

}  // namespace kinetok
