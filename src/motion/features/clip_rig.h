#pragma once

#include <memory>

#include "motion/features/pose_layout.h"
#include "motion/humanoid/retargeter.h"

namespace kinetok {

/// The rig of a humanoid clip whose model is for another body: the standard body, or another rig. The clip's poses are
/// retargeted to the model's body before they become features, and back after decoding.
struct ClipRig {
  Skeleton skeleton;
  PositionChannels position_channels = PositionChannels::kReplace;
  double unit_mm = 1;
  std::vector<float> reference;  // [channels]: one frame of the clip, which corrections are measured from
  BoundRig binding;
  /// The binding of the model's body. A `.ktk` file leaves it to the model.
  std::shared_ptr<const BoundRig> model_binding;

  /// Describes the rig as if a model were trained on it, for measuring, drawing and correcting its clips.
  PoseLayout layout() const;
  /// The skeleton of decoded clips, which has every channel that retargeted poses need.
  Skeleton decoded_skeleton() const { return binding.with_channels(skeleton); }
};

/// Retargets a stream of poses between a clip's rig and its model's body. It keeps a reference to the rig.
class RigBridge {
 public:
  enum class Direction : uint8_t { kToModel, kToClip };

  RigBridge(const PoseLayout& model, const ClipRig& rig, Direction direction, double fps);

  /// Replaces the next pose of one body by that of the other. Both are relative to parents.
  void cross(Pose& pose);
  /// The next pose does not continue the last one.
  void reset() { retargeter_.reset(); }

 private:
  const Skeleton& source_;
  const BoundRig& target_;
  Retargeter retargeter_;
  Pose world_;
};

/// The binding of the body of every model that is trained on the standard body.
std::shared_ptr<const BoundRig> standard_body_binding();

/// The binding of a model's body. If the model stores none, it is made from its skeleton and its mean feature frame.
/// Null if the skeleton is no humanoid.
std::shared_ptr<const BoundRig> bind_model_body(const PoseLayout& model, std::span<const float> usual_frame);

/// For each joint, whether it turns by more than half a degree within `frames`, [frames, channels].
std::vector<bool> turning_joints(const Skeleton& skeleton, const Array<float>& frames);

/// Whether the clip's joints that `turns` marks include enough of a hand's for that hand to count as animated. Many
/// rigs have a thumb and one finger that only follow the hand.
bool moves_fingers(const JointMap& map, const std::vector<bool>& turns, int side);

}  // namespace kinetok
