#pragma once

#include "motion/pose_features.h"

namespace kinetok {

/// Against foot skating: shifts the root of decoded feature frames and bends their legs, so that a foot which is low
/// and slow stays where it is. It needs no later frame, so a stream can use it. It keeps references to the layout and
/// the body.
class FootLock {
 public:
  /// Legs are the limbs that reach the ground in `usual_frame`, the mean one. A rig has two or more, or none.
  /// A root whose true path is known should not be moved.
  /// Feet are locked in the model's conventions, so its own body stands in for that of a clip in another `form`.
  FootLock(const PoseLayout& layout, const Body& body, const ClipForm& form, std::span<const float> usual_frame,
           bool moves_root = true);

  int64_t legs() const { return std::ssize(legs_); }

  /// For each frame in turn, with where its root is. Both change.
  void apply(std::span<float> frame, RootPlace& root);
  /// The next frame starts a new run.
  void reset() { before_.clear(); }

 private:
  struct Leg {
    std::array<size_t, 3> features;  // the rotations of the hip, the knee and the ankle
    Vec3 shift;                      // of the foot over the ground
    double contact = 0;              // from 0, free, to 1, planted
    Vec3 skate;                      // its move over the ground since the frame before, times the contact
  };

  int joint_of(const Leg& leg, size_t index) const { return layout_.rotations[leg.features[index]].joint; }
  void find_contact(Leg& leg, double lowest) const;
  /// `shift`, after it has faded for a frame, at a rate of `seconds`, and taken `skate` back.
  Vec3 held(const Vec3& shift, const Vec3& skate, double seconds) const;
  void bend(const Leg& leg, const Quat& to_heading, std::span<float> frame) const;

  const PoseLayout& layout_;
  const Body& body_;
  const Skeleton& skeleton_;
  bool moves_root_;
  PoseBuilder builder_;
  std::vector<Leg> legs_;
  Pose pose_;  // in the world, before any foot is held
  Pose before_;
  Vec3 root_shift_;
  RootPlace root_before_;  // shifted
};

}  // namespace kinetok
