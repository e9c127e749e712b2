#pragma once

#include "base/text.h"
#include "features/features.h"
#include "features/training_features.h"

namespace kinetok {

struct ArrayLayout {
  Shape frame_shape;                       // [channels] or [points, 3]
  double source_fps = 30;                  // of the arrays, which do not say
  int64_t frame_step = 1;                  // the model sees one frame in this many
  std::optional<double> unit_mm;           // of points
  std::string key;                         // of the array in a .npz file
  std::string data_format;                 // of an audio2photoreal capture
  std::optional<int64_t> wrapped_channel;  // an angle that is brought into [0, 2 pi)
  bool humanml = false;                    // the channels are the features of HumanML3D, KIT or MotionStreamer
  /// The least and the greatest value of each channel in the training clips; or empty.
  std::vector<std::array<float, 2>> ranges;
  /// So many times its range beyond that range, a channel is cut off, so that it harms no other. Unset is a quarter.
  std::optional<float> cut_off;
  std::vector<int64_t> quaternions;  // the first channel of each run of four that decodes with a length of 1

  int64_t width() const { return element_count(frame_shape); }
  bool has_points() const { return frame_shape.size() == 2; }
  /// Each has 12 features, but for one that the root lacks.
  int64_t humanml_joints() const { return (width() + 1) / 12; }
  /// Whether a `humanml` layout is MotionStreamer's.
  bool is_motion_streamer() const;
  /// For a `humanml` layout: one clip's feature frames as world positions, [frames, joints, 3].
  Array<float> joint_positions(std::span<const float> features) const;
  /// For a `humanml` layout: a joint's position in its frame's heading, from the ground under the root.
  Vec3 local_position(const float* frame, int64_t joint) const;
  /// How many clips an array of this shape holds if it is a batch; else 0. Throws if its frames have another size.
  int64_t batch_size(const Shape& shape) const;
  /// Appends every `step`-th of the frames in [first, end), counted through all the items of a batch.
  void take_frames(const Clip& clip, int64_t first, int64_t end, int64_t step, std::vector<float>& out) const;
};

ArrayLayout array_layout_from_json(const nlohmann::json& json);
/// With that data set's rate and unit, if frames of this shape are HumanML3D's, KIT's or MotionStreamer's.
std::optional<ArrayLayout> humanml_layout(const Shape& frame_shape);

/// Plain arrays, whose values are the features.
class ArrayFeatures : public Features, public TrainingFeatures {
 public:
  static constexpr const char* kKind = "array";
  static constexpr const char* kHumanMlKind = "humanml";

  explicit ArrayFeatures(ArrayLayout layout);

  const ArrayLayout& layout() const { return layout_; }

  nlohmann::json to_json() const override;
  std::string summary() const override;
  int64_t width() const override { return layout_.width(); }
  double fps() const override { return layout_.source_fps / static_cast<double>(layout_.frame_step); }

  Extracted extract(const Clip& clip) const override;
  TrainingClip training_clip(const Clip& clip) const override;
  std::vector<float> scales(std::span<const double> variance) const override;
  std::vector<int64_t> feature_parts() const override { return std::vector<int64_t>(width()); }
  std::optional<JointView> joints() const override;

  std::vector<int64_t> feature_counts(const ClipMetadata& metadata) const override;
  Clip restore(const Array<float>& frames, const ClipMetadata& metadata, const RootPath& root) const override;

 protected:
  /// For messages.
  virtual std::string channel_name(size_t channel) const { return concat(channel); }

 private:
  /// Gives the `quaternions` of `values`, [frames, channels], a length of 1.
  void normalize_quaternions(Array<float>& values) const;
  /// Brings values that are well outside their range back to it, since they would spoil every channel.
  std::optional<Warning> limit(Array<float>& frames) const;
  ClipMetadata metadata_of(const Clip& clip) const;
  Array<float> as_frames(std::vector<float> values) const;
  int64_t step_of(const ClipMetadata& metadata) const;

  ArrayLayout layout_;
};

}  // namespace kinetok
