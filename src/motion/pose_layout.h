#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "motion/conventions.h"
#include "motion/framing.h"

namespace kinetok {

/// Six features: where a joint's rotation takes two of its own directions. `along` points at what the joint carries,
/// so its image moves the body most, and the image of `across` only settles the twist.
struct RotationFeature {
  int joint = 0;
  Vec3 along = Vec3::axis(0);
  Vec3 across = Vec3::axis(1);
  /// Whether the rotation is taken in the frame of the heading, and not of the parent. The positions that it decides
  /// are then linear in its features, and errors do not add up along a limb.
  bool from_heading = false;
};

/// Joints with token columns of their own.
struct JointPart {
  std::string pattern;
  std::vector<int> joints;
};

/// How poses of one rig become feature frames. A frame is: the root's turn (radians), its move over the ground (two
/// values) and its height (mm); six values for each of `rotations`; three (mm from the offset) for each of
/// `translations`.
struct PoseLayout {
  static constexpr int64_t kRootFeatures = 4;

  Body body;  // of one real training clip
  Conventions conventions;
  bool unit_trusted = true;  // false when unit_mm was neither given nor recognised
  double height_mm = 0;
  double fps = 30;
  std::optional<int64_t> skip_frames;  // absent: found in each clip
  Quat upright;
  std::vector<RotationFeature> rotations;
  std::vector<int> translations;
  std::vector<double> sensitivity;    // for each feature: RMS mm that the body moves per unit, times joint_weights
  std::vector<double> joint_weights;  // for each joint
  std::vector<JointPart> parts;
  /// As in `ClipForm`. Only `in_form` sets them, and a model does not store them.
  Quat axes;
  Quat turn;

  /// The layout for a clip in that form: it has the same features, and the clip's conventions.
  PoseLayout in_form(const ClipForm& form) const;

  int64_t features() const { return kRootFeatures + 6 * std::ssize(rotations) + 3 * std::ssize(translations); }

  /// For each feature, the joint that it moves.
  std::vector<int> feature_joints() const;
  /// For each joint: 0, or 1 + the index of its part.
  std::vector<int> joint_parts() const;

  /// The columns of a frame of `skeleton` that no feature covers.
  std::vector<int64_t> held_columns(const Skeleton& skeleton) const;
  Body body_of(const Skeleton& skeleton, std::span<const float> frame) const;
};

nlohmann::json layout_to_json(const PoseLayout& layout);
PoseLayout layout_from_json(const nlohmann::json& json);

/// The index of x, y or z, in any letter case.
int parse_axis(const std::string& name);
PositionChannels parse_position_channels(const std::string& name);
std::string axis_name(int axis);
std::string name_of(PositionChannels mode);

}  // namespace kinetok
