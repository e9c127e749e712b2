#pragma once

#include "clips/representation.h"

namespace kinetok {

struct ArrayLayout {
  Shape frame_shape;                       // [channels] or [points, 3]
  double source_fps = 30;                  // of the arrays, which do not say
  int64_t frame_step = 1;                  // the model sees one frame in this many
  std::optional<double> unit_mm;           // of points
  std::string key;                         // of the array in a .npz file
  std::string data_format;                 // of an audio2photoreal capture
  std::optional<int64_t> wrapped_channel;  // an angle that is brought into [0, 2 pi)
};

ArrayLayout array_layout_from_json(const nlohmann::json& json);

/// The shape of a frame of an array whose layout is not known. A last axis of at most 3 holds coordinates, so
/// [a, b, 3] is a clip of points and [a, b, 4] is a batch.
Shape guess_frame_shape(const Shape& shape);

/// Distances between points of `width` coordinates, as `<name>_mean` and `<name>_max`.
Errors point_errors(std::span<const float> a, std::span<const float> b, int64_t width, double unit,
                    const std::string& name);

/// Plain arrays, whose values are the features.
class ArrayRepresentation : public Representation {
 public:
  static constexpr const char* kKind = "array";

  explicit ArrayRepresentation(ArrayLayout layout);

  const ArrayLayout& layout() const { return layout_; }
  /// How many clips an array of this shape holds if it is a batch; else 0. Throws if its frames have another size.
  int64_t batch_size(const Shape& shape) const;

  nlohmann::json to_json() const override;
  std::string summary() const override;
  std::string extension() const override { return ".npy"; }
  std::vector<std::string> extensions() const override { return {".npy", ".npz"}; }
  std::string key() const override { return layout_.key; }
  std::string data_format() const override { return layout_.data_format; }
  int64_t features() const override { return element_count(layout_.frame_shape); }
  double fps() const override { return layout_.source_fps / static_cast<double>(layout_.frame_step); }
  double source_fps() const override { return layout_.source_fps; }

  Extracted extract(const Clip& clip) const override;
  std::vector<Array<float>> training_sequences(const Clip& clip) const override;
  std::vector<float> scales(std::span<const double> variance) const override;

  std::vector<int64_t> feature_counts(const Framing& framing) const override;
  Clip restore(const Array<float>& frames, const Framing& framing, const RootPath& root) const override;

  std::unique_ptr<Chart> chart(const Framing& /*framing*/, std::span<const float> reference) const override {
    return std::make_unique<ValueChart>(reference, has_points() ? layout_.frame_shape[1] : 1,
                                        has_points() ? layout_.unit_mm.value_or(1) : 1);
  }

  std::shared_ptr<const Representation> with_unit(double unit_mm) const override;
  std::string error_unit() const override { return has_points() && layout_.unit_mm ? "mm" : "data units"; }
  Errors compare(const Clip& original, const Clip& decoded) const override;

 private:
  bool has_points() const { return layout_.frame_shape.size() == 2; }
  Framing framing_of(const Clip& clip) const;
  /// Appends every `step`-th of the frames in [first, end), counted through all the items of a batch.
  void take_frames(const Clip& clip, int64_t first, int64_t end, int64_t step, std::vector<float>& out) const;
  Array<float> as_frames(std::vector<float> values) const;
  int64_t step_of(const Framing& framing) const;

  ArrayLayout layout_;
};

}  // namespace kinetok
