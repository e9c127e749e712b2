#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "motion/features/clip_metadata.h"
#include "motion/skeleton/conventions.h"

namespace kinetok {

class BoundRig;
struct Robot;

/// A joint's rotation as six features: the images of two perpendicular directions in the joint's space. `along` points
/// toward the joint's descendants, so its image moves the body most. The image of `across` only fixes the twist.
struct RotationFeature {
  int joint = 0;
  Vec3 along = Vec3::axis(0);
  Vec3 across = Vec3::axis(1);
  /// Whether the rotation is in heading space (world space with the root's heading removed) instead of local space.
  /// Joint positions are then linear in the features, and errors do not accumulate along a limb.
  bool from_heading = false;
};

/// A body part: joints that have their own token columns, chosen by a name pattern.
struct JointPart {
  std::string pattern;
  std::vector<int> joints;
};

/// How poses of one rig become feature frames. A frame holds the root's change of heading (radians), horizontal move
/// (two values, mm) and height (mm); six values for each of `rotations`; and three values (mm from the joint's offset)
/// for each joint in `translations`.
struct PoseLayout {
  static constexpr int64_t kRootFeatures = 4;

  Body body;  // taken from one training clip
  Conventions conventions;
  bool unit_trusted = true;  // false when unit_mm was neither given nor recognised
  double height_mm = 0;
  double fps = 30;
  std::optional<int64_t> skip_frames;  // length of the calibration pose; if absent, detected in each clip
  Quat upright;
  std::vector<RotationFeature> rotations;
  std::vector<int> translations;
  std::vector<double> sensitivity;    // for each feature: RMS mm that the body moves per unit, times joint_weights
  std::vector<double> joint_weights;  // for each joint
  std::vector<JointPart> parts;
  /// Maps the rig to the standard body. Null if the rig is no humanoid, or the model is older than bindings.
  std::shared_ptr<const BoundRig> binding;
  std::shared_ptr<const Robot> robot;  // if the rig stands in for the hinges of one
  bool standard_body = false;          // whether the rig is the standard body, to which every clip is retargeted
  bool smpl = false;                   // whether the rig stands in for SMPL poses; a model's `kind` says this
  /// The rotations of a clip with other conventions. Only `with_difference` sets these, and a model does not store
  /// them.
  Quat axes;
  Quat turn;

  /// This layout for a clip whose conventions differ by `difference`. The features stay the same.
  PoseLayout with_difference(const ConventionDifference& difference) const;

  /// The layout that describes a clip with this metadata: that of its own rig, or else this one with its conventions.
  PoseLayout of_clip(const ClipMetadata& metadata) const;

  int64_t features() const { return kRootFeatures + 6 * std::ssize(rotations) + 3 * std::ssize(translations); }

  /// For each feature, the index of the joint that the feature moves.
  std::vector<int> feature_joints() const;
  /// For each joint: 1 + the index of the joint's part, or 0 if the joint is in no part.
  std::vector<int> joint_parts() const;

  /// The columns of a frame of `skeleton` that no feature covers.
  std::vector<int64_t> held_columns(const Skeleton& skeleton) const;
  /// `skeleton`, with the values that `frame`, [channels], has in the `held_columns`.
  Body body_of(const Skeleton& skeleton, std::span<const float> frame) const;
};

nlohmann::json layout_to_json(const PoseLayout& layout);
PoseLayout layout_from_json(const nlohmann::json& json);

/// 0, 1 or 2 for the `name` x, y or z, in any letter case. Throws for any other name.
int parse_axis(const std::string& name);
PositionChannels parse_position_channels(const std::string& name);
std::string axis_name(int axis);
std::string name_of(PositionChannels mode);

}  // namespace kinetok
