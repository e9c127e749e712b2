#pragma once

#include "graph/model_file.h"
#include "live/named_rig.h"
#include "live/pose_coders.h"

/// Live streams on an engine's rig, whose poses are local rotations and the position of the pelvis.
namespace kinetok {

/// All that such a stream needs of a model.
struct HumanoidModel {
  Model model;
  PoseLayout layout;
  std::shared_ptr<const BoundRig> binding;  // of the model's body
  bool locks_feet = false;

  /// Throws unless `file` is a model of a humanoid's skeleton.
  static std::shared_ptr<const HumanoidModel> from(const ModelFile& file);
};

/// An `fps` of 0 is the model's rate.
class RigEncoder {
 public:
  RigEncoder(std::shared_ptr<const HumanoidModel> model, const RigBinding& binding, int64_t levels, double fps);
  RigEncoder(const RigEncoder&) = delete;
  RigEncoder& operator=(const RigEncoder&) = delete;

  size_t joints() const { return rig_.skeleton.size(); }
  int64_t levels() const { return coder_.levels(); }

  /// Takes one pose: `rotations`, [joints, 4], relative to parents, and the `pelvis`, [3], in the world. Returns the
  /// tokens [steps, levels] that are now complete. A bad pose throws, and changes nothing.
  std::span<const int32_t> push(std::span<const float> rotations, std::span<const float> pelvis);
  std::span<const int32_t> flush() { return coder_.flush(); }
  void reset() { coder_.reset(); }

 private:
  std::shared_ptr<const HumanoidModel> model_;
  ClipRig rig_;
  PosesToTokens coder_;
  Pose pose_;
};

struct RigPoses {
  std::vector<float> rotations;     // [frames, joints, 4], relative to parents
  std::vector<float> pelvis;        // [frames, 3], in the world
  std::vector<float> translations;  // [frames, joints, 3], relative to parents

  size_t frames() const { return pelvis.size() / 3; }
};

class RigDecoder {
 public:
  RigDecoder(std::shared_ptr<const HumanoidModel> model, const RigBinding& binding, int64_t levels, double fps);
  RigDecoder(const RigDecoder&) = delete;
  RigDecoder& operator=(const RigDecoder&) = delete;

  int64_t levels() const { return coder_.levels(); }

  /// Takes `tokens`, [steps, levels], and returns the poses that are now complete. They are valid until the next call.
  const RigPoses& push(std::span<const int32_t> tokens);
  const RigPoses& flush();
  void reset() { coder_.reset(); }

 private:
  void clear();
  void drain(FeaturesToChannels& pipeline);

  std::shared_ptr<const HumanoidModel> model_;
  ClipRig rig_;
  TokensToPoses coder_;
  RigPoses poses_;
};

}  // namespace kinetok
