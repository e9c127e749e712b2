#pragma once

#include <string>
#include <variant>
#include <vector>

#include "formats/mesh.h"
#include "motion/animation.h"
#include "motion/framing.h"

namespace kinetok {

/// Something about a clip that its user should know. Code goes by the kind; the text is for people.
struct Warning {
  enum class Kind : uint8_t {
    kFileFault,  // that loses nothing
    kAssumedRate,
    kJump,
    kCalibrationPose,
    kUnrepresentedMotion,  // tokens alone cannot express it
  };

  Kind kind;
  std::string text;
};

/// Frames of any shape, or a batch of clips of them.
struct PlainArray {};
/// A frame is a rotation vector for each joint, then the root's translation.
struct AxisAnglePoses {};
/// What a clip's values are: one of those, the channels of a baked skeleton, or the vertices of a mesh.
using ClipKind = std::variant<PlainArray, Skeleton, AxisAnglePoses, Topology>;

/// One of the user's clips, whatever its file's format.
struct Clip {
  Array<float> values;    // [frames, ...], all finite
  double frame_time = 0;  // seconds; 0 if the file does not say
  ClipKind kind;
  std::vector<Warning> warnings;
  Container container;

  static Clip of(BakedAnimation baked) {
    return {std::move(baked.frames), baked.frame_time, std::move(baked.skeleton)};
  }

  template <class Kind>
  bool is() const {
    return std::holds_alternative<Kind>(kind);
  }
  /// Each is only for a clip of that kind.
  Skeleton& skeleton() { return std::get<Skeleton>(kind); }
  const Skeleton& skeleton() const { return std::get<Skeleton>(kind); }
  const Topology& topology() const { return std::get<Topology>(kind); }
};

}  // namespace kinetok
