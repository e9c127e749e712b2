#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kinetok/export.h"

namespace kinetok {

struct NamedRig;

/// The mapping between one humanoid rig and the standard body. It is made once, and then maps single poses both ways.
/// Copies share their data, and threads may share a binding. A thread allocates only in its first call for a rig.
///
/// A transform is 7 values: a translation x, y, z in the rig's unit, and a quaternion x, y, z, w. A pose of the
/// standard body is 52 such quaternions, each relative to its parent, and the position of its pelvis in leg lengths,
/// with y up and the floor at 0. With no rotation it stands in a T-pose that faces +z.
class KINETOK_EXPORT RigBinding {
 public:
  static constexpr int64_t kStandardJoints = 52;
  /// From names of standard joints to names of the rig's joints, where those are not found by themselves.
  using JointNames = std::map<std::string, std::string>;

  /// From the joints' names, their parents (-1 for none; a parent comes before its children) and their world transforms
  /// in an upright pose such as a T or an A, of shape [joints, 7]. The floor is at 0 along the axis on which the rig
  /// stands. Throws `Error`, with the reason, if the rig is no humanoid.
  RigBinding(std::vector<std::string> names, std::span<const int32_t> parents, std::span<const float> bind_pose,
             const JointNames& joint_map = {});
  /// From any file that `--rig` takes, or "standard".
  static RigBinding open(const std::filesystem::path& rig, const JointNames& joint_map = {});
  /// From the contents of a BVH, GLB, VRM or FBX file, whose `extension` is ".bvh" and so on.
  static RigBinding from_bytes(std::string_view bytes, std::string_view extension, const JointNames& joint_map = {});

  /// A binding that is read back maps every pose to the same values.
  std::string to_json() const;
  static RigBinding from_json(std::string_view text);

  const std::vector<std::string>& names() const;
  std::vector<int32_t> parents() const;
  /// For each standard joint, the index of the rig's joint that plays its part, or -1.
  std::vector<int32_t> matched_joints() const;
  /// From hip to ankle, in the rig's unit.
  double leg_length() const;

  /// `pose` is [joints, 7], relative to parents. Writes `rotations`, [52, 4], and `root`, [3]. Throws if a size is
  /// wrong or a value is not finite.
  void to_standard(std::span<const float> pose, std::span<float> rotations, std::span<float> root) const;
  /// The reverse. Joints outside the standard body keep their rest pose, IK targets follow their limbs, and a root bone
  /// stays on the floor under the pelvis.
  void from_standard(std::span<const float> rotations, std::span<const float> root, std::span<float> pose) const;

 private:
  friend struct NamedRig;
  explicit RigBinding(std::shared_ptr<const NamedRig> state);

  std::shared_ptr<const NamedRig> state_;
};

}  // namespace kinetok
