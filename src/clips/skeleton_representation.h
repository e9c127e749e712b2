#pragma once

#include "clips/representation.h"
#include "motion/pose_layout.h"

namespace kinetok {

/// BVH clips of one rig, as features that do not depend on where the body is or which way it faces.
class SkeletonRepresentation : public Representation {
 public:
  static constexpr const char* kKind = "skeleton";

  explicit SkeletonRepresentation(PoseLayout layout) : layout_(std::move(layout)), measured_in_(layout_.conventions) {}

  const PoseLayout& layout() const { return layout_; }
  /// The clip's bone offsets, channel order and constant channels. Throws if it has another rig.
  Body body_of(const Clip& clip) const;

  nlohmann::json to_json() const override;
  std::string summary() const override;
  std::string extension() const override { return ".bvh"; }
  int64_t features() const override { return layout_.features(); }
  double fps() const override { return layout_.fps; }

  Extracted extract(const Clip& clip) const override;
  std::vector<Array<float>> training_sequences(const Clip& clip) const override;
  std::vector<float> scales(std::span<const double> variance) const override;

  std::optional<Leverage> leverage(std::span<const float> frame) const override;
  std::vector<int64_t> feature_parts() const override;
  FrameMirror mirror() const override;

  std::vector<int64_t> feature_counts(const Framing& framing) const override;
  std::vector<RootStep> root_steps(const Array<float>& frames) const override;
  Clip restore(const Array<float>& frames, const Framing& framing, const RootPath& root) const override;
  Clip blank(const Framing& framing) const override;
  /// World positions of the joints, [frames, joints, 3], in file units.
  Clip as_array(Clip clip) const override;

  std::unique_ptr<Chart> chart(const Framing& framing, std::span<const float> reference) const override;
  void check_unit() const override;

  std::shared_ptr<const Representation> with_unit(double unit_mm) const override;
  std::string error_unit() const override { return "mm"; }
  Errors compare(const Clip& original, const Clip& decoded) const override;
  /// The local mean error, on the model's own body.
  std::optional<double> distance_mm(const Array<float>& a, const Array<float>& b) const override;

 private:
  PoseLayout layout_;
  Conventions measured_in_;
  bool unit_given_ = false;
};

}  // namespace kinetok
