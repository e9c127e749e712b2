#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "motion/features/clip_metadata.h"
#include "motion/skeleton/animation.h"
#include "motion/skeleton/conventions.h"
#include "parsers/mesh.h"

namespace kinetok {

/// Something about a clip that its user should know. Code tests the kind; the text is for people.
struct Warning {
  enum class Kind : uint8_t {
    kFileFault,  // a fault in the file that loses no motion
    kAssumedRate,
    kJump,
    kCalibrationPose,
    kUnrepresentedMotion,  // motion that tokens alone cannot express
    kConverted,            // the clip was converted to the model's conventions
    kUnlikeModel,          // the clip differs from the model's data, but not clearly enough to be converted
    kUnitInDoubt,          // the unit is uncertain, so no bound in millimetres can be kept
    kDropped,              // the file has data that no round trip gives back
    kTokens,               // how the tokens were interpreted
    kBeyondLimits,         // a robot's joint leaves the limits that decoding keeps
    kTextColumn,           // a table has a column of text, as one of labels has
    kMatched,              // which joint was taken for which part of a humanoid
  };

  Kind kind;
  std::string text;
};

/// Frames of any shape, or a batch of such clips.
struct PlainArray {};
/// A frame is a rotation vector for each joint, then the root's translation.
struct AxisAnglePoses {
  Array<float> expressions;  // [frames, coefficients] of the face; or empty
};
/// What a clip's values are: a plain array, the channels of a baked skeleton, SMPL poses, or the vertices of a mesh.
using ClipKind = std::variant<PlainArray, Skeleton, AxisAnglePoses, Topology>;

/// One of the user's clips, whatever its file's format.
struct Clip {
  Array<float> values;    // [frames, ...], all finite
  double frame_time = 0;  // seconds; 0 if the file does not say
  ClipKind kind;
  std::vector<Warning> warnings;
  Container container;
  /// A skeleton's unit and up axis, if its file or its model states them. `root_joint` is not set.
  std::optional<Conventions> conventions;
  /// Each joint's rest rotation, relative to its parent. Empty if unknown, or if all are the identity.
  std::vector<Quat> rest;
  std::vector<std::string> channel_names;  // of a plain array, if its file has them
  /// Each joint's world transform in the pose in which the skin was bound, in the clip's units and axes. Empty if the
  /// file has no bind pose.
  std::vector<Transform> bind_pose;
  /// The file's own bone map, from VRM 1's bone names ("hips", "leftThumbMetacarpal") to joint names; or empty.
  std::map<std::string, std::string> humanoid_bones;
  /// Set by `bind_clip`, if the clip is to be retargeted to a model's body.
  std::shared_ptr<const ClipRig> rig;
  /// The first column of a table without names, if it was taken for the time only because it rises evenly.
  std::vector<float> guessed_times;

  static Clip of(BakedAnimation baked) {
    return {std::move(baked.frames), baked.frame_time, std::move(baked.skeleton)};
  }

  /// The frames [first, end).
  Clip slice(int64_t first, int64_t end) const;

  template <class Kind>
  bool is() const {
    return std::holds_alternative<Kind>(kind);
  }
  /// Each accessor throws for a clip of another kind.
  Skeleton& skeleton() { return std::get<Skeleton>(kind); }
  const Skeleton& skeleton() const { return std::get<Skeleton>(kind); }
  const Topology& topology() const { return std::get<Topology>(kind); }
};

inline Clip Clip::slice(int64_t first, int64_t end) const {
  const auto* poses = std::get_if<AxisAnglePoses>(&kind);
  const bool has_face = poses != nullptr && poses->expressions.size() > 0;
  return {
      values.slice(first, end),
      frame_time,
      has_face ? ClipKind(AxisAnglePoses{poses->expressions.slice(first, end)}) : kind,
      warnings,
      container,
      conventions,
      rest,
      channel_names,
      bind_pose,
      humanoid_bones,
      rig,
      guessed_times.empty() ? guessed_times : std::vector(guessed_times.begin() + first, guessed_times.begin() + end)};
}

}  // namespace kinetok
