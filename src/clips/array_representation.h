#pragma once

#include "clips/representation.h"

namespace kinetok {

struct ArrayLayout {
  Shape frame_shape;              // [channels] or [points, 3]
  double source_fps = 30;         // of the arrays, which do not say
  int64_t frame_step = 1;         // the model sees one frame in this many
  std::optional<double> unit_mm;  // of points
};

ArrayLayout array_layout_from_json(const nlohmann::json& json);

/// Plain arrays, whose values are the features.
class ArrayRepresentation : public Representation {
 public:
  static constexpr const char* kKind = "array";

  explicit ArrayRepresentation(ArrayLayout layout);

  nlohmann::json to_json() const override;
  std::string summary() const override;
  std::string extension() const override { return ".npy"; }
  int64_t features() const override { return element_count(layout_.frame_shape); }
  double fps() const override { return layout_.source_fps / static_cast<double>(layout_.frame_step); }

  Extracted extract(const Clip& clip) const override;
  std::vector<Array<float>> training_sequences(const Clip& clip) const override;
  std::vector<float> scales(std::span<const double> variance) const override;

  std::vector<int64_t> feature_counts(const Framing& framing) const override;
  Clip restore(const Array<float>& frames, const Framing& framing, const RootPath& root) const override;

  std::shared_ptr<const Representation> with_unit(double unit_mm) const override;
  std::string error_unit() const override { return has_points() && layout_.unit_mm ? "mm" : "data units"; }
  Errors compare(const Clip& original, const Clip& decoded) const override;

 private:
  bool has_points() const { return layout_.frame_shape.size() == 2; }
  /// Every `frame_step`-th frame from `first` on, flattened.
  Array<float> subsample(const Clip& clip, int64_t first) const;
  int64_t step_of(const Framing& framing) const;

  ArrayLayout layout_;
};

}  // namespace kinetok
