#include "clips/array_representation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/json.h"
#include "base/limits.h"

namespace kinetok {

ArrayLayout array_layout_from_json(const Json& json) {
  ArrayLayout layout{json.at("frame_shape").get<Shape>(), json.at("source_fps").get<double>(),
                     json_integer(json, "frame_step", 1, limits::kFrames)};
  if (!json.at("unit_mm").is_null()) layout.unit_mm = json["unit_mm"].get<double>();
  return layout;
}

ArrayRepresentation::ArrayRepresentation(ArrayLayout layout) : layout_(std::move(layout)) {
  const Shape& shape = layout_.frame_shape;
  if (shape.empty() || shape.size() > 2 || (has_points() && shape[1] > 3) || element_count(shape) == 0) {
    fail("expected frames of shape [channels] or [points, 3], found ", shape_text(shape));
  }
  if (layout_.source_fps < limits::kMinFps || layout_.source_fps > limits::kMaxFps) {
    fail("expected ", limits::kMinFps, " to ", limits::kMaxFps, " frames a second, found ", layout_.source_fps);
  }
}

Json ArrayRepresentation::to_json() const {
  return {{"kind", kKind},
          {"frame_shape", layout_.frame_shape},
          {"source_fps", layout_.source_fps},
          {"frame_step", layout_.frame_step},
          {"unit_mm", layout_.unit_mm ? Json(*layout_.unit_mm) : Json()}};
}

std::string ArrayRepresentation::summary() const {
  return concat("arrays with frames of shape ", shape_text(layout_.frame_shape), " at ", layout_.source_fps, " fps",
                layout_.frame_step > 1 ? concat(", keeping one frame in ", layout_.frame_step) : "");
}

Array<float> ArrayRepresentation::subsample(const Clip& clip, int64_t first) const {
  const Array<float>& values = clip.values;
  if (!clip.skeleton.empty()) fail("expected a .npy array, found a BVH clip");
  if (values.row_size() != features()) {
    fail("expected frames of shape ", shape_text(layout_.frame_shape), ", found an array of shape ",
         shape_text(values.shape()));
  }
  const int64_t step = layout_.frame_step;
  Array<float> frames({(values.rows() - first + step - 1) / step, features()});
  for (int64_t t = 0; t < frames.rows(); ++t) std::ranges::copy(values.row(first + t * step), frames.row(t).begin());
  return frames;
}

Extracted ArrayRepresentation::extract(const Clip& clip) const {
  return {.frames = subsample(clip, 0),
          .framing = {{clip.values.rows()}, 1 / layout_.source_fps},
          .warnings = clip.warnings};
}

std::vector<Array<float>> ArrayRepresentation::training_sequences(const Clip& clip) const {
  std::vector<Array<float>> phases(std::min(layout_.frame_step, clip.values.rows()));
  for (int64_t first = 0; first < std::ssize(phases); ++first) phases[first] = subsample(clip, first);
  return phases;
}

std::vector<float> ArrayRepresentation::scales(std::span<const double> variance) const {
  // Points share one unit, so one scale keeps their errors comparable. Other channels each get their own, but one
  // that hardly varies is not blown up to the size of the rest.
  std::vector<double> varying;
  std::ranges::copy_if(variance, std::back_inserter(varying), [](double value) { return value > 1e-20; });
  std::ranges::sort(varying);
  const double floor = varying.empty() ? 1 : 1e-4 * varying[varying.size() / 2];
  const double mean = std::accumulate(variance.begin(), variance.end(), 0.0) / static_cast<double>(variance.size());
  std::vector<float> result;
  for (const double own : variance)
    result.push_back(static_cast<float>(std::sqrt(std::max(has_points() ? mean : own, floor))));
  return result;
}

int64_t ArrayRepresentation::step_of(const Framing& framing) const {
  return std::max<int64_t>(1, std::llround(1 / (framing.frame_time * fps())));
}

std::vector<int64_t> ArrayRepresentation::feature_counts(const Framing& framing) const {
  return {(framing.frames() + step_of(framing) - 1) / step_of(framing)};
}

Clip ArrayRepresentation::restore(const Array<float>& frames, const Framing& framing, const RootPath& /*root*/) const {
  Shape shape = layout_.frame_shape;
  shape.insert(shape.begin(), framing.frames());
  Clip clip{Array<float>(shape), framing.frame_time};
  const int64_t step = step_of(framing);
  const int64_t last = feature_counts(framing).front() - 1;
  for (int64_t t = 0; t < clip.values.rows(); ++t) {
    const float share = static_cast<float>(t % step) / static_cast<float>(step);
    std::ranges::transform(frames.row(t / step), frames.row(std::min(t / step + 1, last)), clip.values.row(t).begin(),
                           [&](float before, float after) { return before + (after - before) * share; });
  }
  return clip;
}

std::shared_ptr<const Representation> ArrayRepresentation::with_unit(double unit_mm) const {
  auto copy = std::make_shared<ArrayRepresentation>(*this);
  copy->layout_.unit_mm = unit_mm;
  return copy;
}

Errors ArrayRepresentation::compare(const Clip& original, const Clip& decoded) const {
  const int64_t width = has_points() ? layout_.frame_shape[1] : 1;
  const double unit = has_points() ? layout_.unit_mm.value_or(1) : 1;
  double sum = 0;
  double most = 0;
  for (int64_t first = 0; first < original.values.size(); first += width) {
    double squared = 0;
    for (int64_t i = first; i < first + width; ++i)
      squared += std::pow(original.values.data()[i] - decoded.values.data()[i], 2);
    sum += std::sqrt(squared) * unit;
    most = std::max(most, std::sqrt(squared) * unit);
  }
  const double mean = sum * static_cast<double>(width) / static_cast<double>(original.values.size());
  const std::string name = has_points() ? "point" : "value";
  return {original.values.rows(), {{name + "_mean", mean}}, {{name + "_max", most}}};
}

}  // namespace kinetok
