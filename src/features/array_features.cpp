#include "features/array_features.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/json.h"
#include "base/limits.h"
#include "motion/humanml/motion_streamer.h"

namespace kinetok {

ArrayLayout array_layout_from_json(const Json& json) {
  ArrayLayout layout{json.at("frame_shape").get<Shape>(), json.at("source_fps").get<double>(),
                     json_integer(json, "frame_step", 1, limits::kFrames)};
  if (!json.at("unit_mm").is_null()) layout.unit_mm = json["unit_mm"].get<double>();
  layout.humanml = json.at("kind") == ArrayFeatures::kHumanMlKind;
  layout.key = json.value("key", "");
  layout.data_format = json.value("data_format", "");
  if (json.contains("wrapped_channel")) {
    layout.wrapped_channel = json_integer(json, "wrapped_channel", 0, element_count(layout.frame_shape) - 1);
  }
  if (json.contains("ranges")) json["ranges"].get_to(layout.ranges);
  if (json.contains("cut_off")) layout.cut_off = std::max(0.0F, json["cut_off"].get<float>());
  layout.quaternions = json.value("quaternions", std::vector<int64_t>());
  for (const int64_t first : layout.quaternions) {
    if (first < 0 || first > layout.width() - 4)
      fail("a quaternion cannot start at channel ", first, " of ", layout.width());
  }
  const auto is_backwards = [](const std::array<float, 2>& range) { return range[0] > range[1]; };
  if (!layout.ranges.empty() &&
      (std::ssize(layout.ranges) != layout.width() || std::ranges::any_of(layout.ranges, is_backwards)))
    fail("expected a range for each of ", layout.width(), " channels");
  return layout;
}

std::optional<ArrayLayout> humanml_layout(const Shape& frame_shape) {
  if (frame_shape == Shape{263})
    return ArrayLayout{.frame_shape = frame_shape, .source_fps = 20, .unit_mm = 1000, .humanml = true};
  if (frame_shape == Shape{251})
    return ArrayLayout{.frame_shape = frame_shape, .source_fps = 12.5, .unit_mm = 1, .humanml = true};
  if (frame_shape == Shape{motion_streamer::kWidth})
    return ArrayLayout{
        .frame_shape = frame_shape, .source_fps = motion_streamer::kFps, .unit_mm = 1000, .humanml = true};
  return std::nullopt;
}

bool ArrayLayout::is_motion_streamer() const { return humanml && width() == motion_streamer::kWidth; }

Array<float> ArrayLayout::joint_positions(std::span<const float> features) const {
  return is_motion_streamer() ? motion_streamer::joints_of(features) : humanml::joints_of(features, humanml_joints());
}

Vec3 ArrayLayout::local_position(const float* frame, int64_t joint) const {
  return is_motion_streamer() ? motion_streamer::local_position(frame, joint)
                              : humanml::RootFollower::local(frame, joint);
}

int64_t ArrayLayout::batch_size(const Shape& shape) const {
  const auto fits = [&](size_t axes) {
    return shape.size() > axes && element_count(std::span(shape).subspan(axes)) == width();
  };
  // A batch of clips of one frame fits both ways.
  if (fits(2) && (!fits(1) || shape.size() > frame_shape.size() + 1)) return shape[0];
  if (!fits(1)) {
    fail("expected frames of shape ", shape_text(frame_shape), ", found an array of shape ", shape_text(shape),
         shape.size() == 2 && shape[0] == width() ? "; frames go along the first axis" : "");
  }
  return 0;
}

void ArrayLayout::take_frames(const Clip& clip, int64_t first, int64_t end, int64_t step,
                              std::vector<float>& out) const {
  const int64_t size = width();
  for (int64_t t = first; t < end; t += step) {
    const std::span<const float> frame = clip.values.values().subspan(t * size, size);
    out.insert(out.end(), frame.begin(), frame.end());
    if (wrapped_channel) {
      float& angle = out[out.size() - size + *wrapped_channel];
      angle = static_cast<float>(angle - 2 * kPi * std::floor(angle / (2 * kPi)));
    }
  }
}

ArrayFeatures::ArrayFeatures(ArrayLayout layout) : layout_(std::move(layout)) {
  const Shape& shape = layout_.frame_shape;
  if (shape.empty() || shape.size() > 2 || (layout_.has_points() && shape[1] > 3) || element_count(shape) == 0) {
    fail("expected frames of shape [channels] or [points, 3], found ", shape_text(shape));
  }
  if (layout_.source_fps < limits::kMinFps || layout_.source_fps > limits::kMaxFps) {
    fail("expected ", limits::kMinFps, " to ", limits::kMaxFps, " frames a second, found ", layout_.source_fps);
  }
  if (layout_.humanml && !humanml_layout(shape))
    fail("expected the 263 features of HumanML3D, the 251 of KIT or the 272 of MotionStreamer");
}

Json ArrayFeatures::to_json() const {
  Json json{{"kind", layout_.humanml ? kHumanMlKind : kKind},
            {"frame_shape", layout_.frame_shape},
            {"source_fps", layout_.source_fps},
            {"frame_step", layout_.frame_step},
            {"unit_mm", layout_.unit_mm ? Json(*layout_.unit_mm) : Json()}};
  if (!layout_.key.empty()) json["key"] = layout_.key;
  if (!layout_.data_format.empty()) json["data_format"] = layout_.data_format;
  if (!layout_.ranges.empty()) json["ranges"] = layout_.ranges;
  if (layout_.cut_off) json["cut_off"] = *layout_.cut_off;
  if (!layout_.quaternions.empty()) json["quaternions"] = layout_.quaternions;
  if (layout_.wrapped_channel) json["wrapped_channel"] = *layout_.wrapped_channel;
  return json;
}

std::string ArrayFeatures::summary() const {
  const int64_t joints = layout_.humanml_joints();
  const std::string data_set = concat(layout_.is_motion_streamer() ? "MotionStreamer"
                                      : joints == 22               ? "HumanML3D"
                                                                   : "KIT",
                                      " features of ", joints, " joints, unit_mm ", layout_.unit_mm.value_or(1), ": ");
  return concat(
      layout_.humanml ? data_set : "", "arrays with frames of shape ", shape_text(layout_.frame_shape), " at ",
      layout_.source_fps, " fps", layout_.frame_step > 1 ? concat(", keeping one frame in ", layout_.frame_step) : "",
      layout_.key.empty() ? "" : ", key " + quote(layout_.key),
      layout_.wrapped_channel ? concat(", channel ", *layout_.wrapped_channel, " wrapped into [0, 2 pi)") : "");
}

ClipMetadata ArrayFeatures::metadata_of(const Clip& clip) const {
  if (clip.is<Skeleton>()) fail("expected an array, found a skeletal clip");
  if (clip.is<AxisAnglePoses>())
    fail("expected a plain array, found AMASS-style poses; --key reads one array as it is");
  const Shape& shape = clip.values.shape();
  const int64_t items = layout_.batch_size(shape);
  ClipMetadata metadata{items > 0 ? std::vector(items, shape[1]) : std::vector{shape[0]}, 1 / layout_.source_fps};
  if (!clip.container.extension.empty() && clip.container.extension != ".npy" && clip.is<PlainArray>())
    metadata.container = clip.container;
  metadata.container.batched = items > 0;
  const Shape frame_shape(shape.begin() + (items > 0 ? 2 : 1), shape.end());
  if (frame_shape != layout_.frame_shape) metadata.container.frame_shape = frame_shape;
  return metadata;
}

Array<float> ArrayFeatures::as_frames(std::vector<float> values) const {
  const int64_t rows = std::ssize(values) / width();
  return {{rows, width()}, std::move(values)};
}

Extracted ArrayFeatures::extract(const Clip& clip) const {
  ClipMetadata metadata = metadata_of(clip);
  std::vector<float> values;
  values.reserve(clip.values.size() / layout_.frame_step);
  const int64_t length = metadata.segments.front();
  for (int64_t first = 0, end = metadata.frames(); first < end; first += length) {
    layout_.take_frames(clip, first, first + length, layout_.frame_step, values);
  }
  Extracted extracted{
      .frames = as_frames(std::move(values)), .metadata = std::move(metadata), .warnings = clip.warnings};
  if (const std::optional<Warning> warning = limit(extracted.frames)) extracted.warnings.push_back(*warning);
  return extracted;
}

std::optional<Warning> ArrayFeatures::limit(Array<float>& frames) const {
  constexpr float kRangesBeyond = 0.25F;
  constexpr float kRounding = 1e-6F;
  constexpr size_t kMostNamed = 8;
  const float cut_off = layout_.cut_off.value_or(kRangesBeyond);
  std::vector<bool> outside(layout_.ranges.size());
  for (int64_t t = 0; t < frames.rows() && !outside.empty(); ++t) {
    for (size_t c = 0; c < outside.size(); ++c) {
      const auto [least, most] = layout_.ranges[c];
      float& value = frames.row(t)[c];
      const float usual =
          std::clamp(value, least - kRangesBeyond * (most - least), most + kRangesBeyond * (most - least));
      if (std::abs(value - usual) > kRounding * std::abs(usual)) outside[c] = true;
      value = std::clamp(value, least - cut_off * (most - least), most + cut_off * (most - least));
    }
  }
  std::vector<std::string> names;
  for (size_t c = 0; c < outside.size(); ++c) {
    if (outside[c] && names.size() < kMostNamed) names.push_back("channel " + channel_name(c));
  }
  if (names.empty()) return std::nullopt;
  const size_t more = std::ranges::count(outside, true) - names.size();
  return Warning{
      Warning::Kind::kUnrepresentedMotion,
      concat("it moves ", join(names, ", "), more > 0 ? concat(" and ", more, " more") : "",
             " well beyond the range of the training clips, and may be cut off there; train on such clips, or "
             "give --max_error")};
}

TrainingClip ArrayFeatures::training_clip(const Clip& clip) const {
  const Extracted extracted = extract(clip);
  const ClipMetadata& metadata = extracted.metadata;
  const int64_t length = metadata.segments.front();
  std::vector<Array<float>> sequences;
  for (int64_t first = 0, end = metadata.frames(); first < end; first += length) {
    for (int64_t phase = 0; phase < std::min(layout_.frame_step, length); ++phase) {
      std::vector<float> values;
      layout_.take_frames(clip, first + phase, first + length, layout_.frame_step, values);
      sequences.push_back(as_frames(std::move(values)));
    }
  }
  return {std::move(sequences), extracted.warnings};
}

std::vector<float> ArrayFeatures::scales(std::span<const double> variance) const {
  // Points share one unit, so one scale keeps their errors comparable. Other channels each get their own,
  // whatever their unit. One that does not vary gets a small one, so that it decodes to nearly its value.
  constexpr double kLeastShareOfMedian = 1e-4;
  std::vector<double> varying;
  std::ranges::copy_if(variance, std::back_inserter(varying), [](double value) { return value > kLeastVariance; });
  std::ranges::sort(varying);
  const double floor = varying.empty() ? 1 : kLeastShareOfMedian * varying[varying.size() / 2];
  const double mean = std::accumulate(variance.begin(), variance.end(), 0.0) / static_cast<double>(variance.size());
  std::vector<float> result;
  for (const double own : variance)
    result.push_back(static_cast<float>(std::sqrt(layout_.has_points()   ? std::max(mean, floor)
                                                  : own > kLeastVariance ? own
                                                                         : floor)));
  return result;
}

std::optional<JointView> ArrayFeatures::joints() const {
  constexpr double kUsualHeightMm = 1700;
  if (!layout_.humanml || layout_.frame_step != 1) return {};
  const auto locate = [layout = layout_](std::span<const float> frame, std::span<Vec3> places) {
    const double unit = layout.unit_mm.value_or(1);
    for (int64_t j = 0; j < std::ssize(places); ++j) {
      const Vec3 place = layout.local_position(frame.data(), j) * unit;
      places[j] = {{place[2], place[0], place[1]}};
    }
    // HumanML3D's frames open with half the turn, and the move along x and z.
    if (!layout.is_motion_streamer()) return RootStep{-2 * frame[0], {frame[2] * unit, frame[1] * unit}, places[0][2]};
    const double turn = motion_streamer::turn_of(frame.data());
    const Vec3 move = Quat::about(1, -turn).rotate({{frame[0], 0, frame[1]}}) * unit;
    return RootStep{turn, {move[2], move[0]}, places[0][2]};
  };
  return JointView{locate, std::vector<double>(layout_.humanml_joints(), 1), kUsualHeightMm,
                   /*steps_lead=*/!layout_.is_motion_streamer()};
}

int64_t ArrayFeatures::step_of(const ClipMetadata& metadata) const {
  return std::max<int64_t>(1, std::llround(1 / (metadata.frame_time * fps())));
}

std::vector<int64_t> ArrayFeatures::feature_counts(const ClipMetadata& metadata) const {
  std::vector<int64_t> counts = metadata.segments;
  for (int64_t& count : counts) count = (count + step_of(metadata) - 1) / step_of(metadata);
  return counts;
}

void ArrayFeatures::normalize_quaternions(Array<float>& values) const {
  for (const int64_t first : layout_.quaternions) {
    for (int64_t i = first; i < values.size(); i += width()) {
      float* own = values.data() + i;
      const Quat unit = normalized({own[0], Vec3::from(own + 1)});  // the order of its values does not matter here
      own[0] = static_cast<float>(unit.w);
      std::ranges::copy(to_offset(unit.v), own + 1);
    }
  }
}

Clip ArrayFeatures::restore(const Array<float>& frames, const ClipMetadata& metadata, const RootPath& /*root*/) const {
  Clip clip{.values = Array<float>({metadata.frames(), width()}),
            .frame_time = metadata.frame_time,
            .container = metadata.container};
  const int64_t step = step_of(metadata);
  const std::vector<int64_t> counts = feature_counts(metadata);
  int64_t read = 0;
  int64_t written = 0;
  for (size_t segment = 0; segment < counts.size(); read += counts[segment++]) {
    for (int64_t t = 0; t < metadata.segments[segment]; ++t) {
      const float share = static_cast<float>(t % step) / static_cast<float>(step);
      std::ranges::transform(frames.row(read + t / step),
                             frames.row(read + std::min(t / step + 1, counts[segment] - 1)),
                             clip.values.row(written++).begin(),
                             [&](float before, float after) { return before + (after - before) * share; });
    }
  }
  for (size_t c = 0; c < layout_.ranges.size(); ++c) {
    for (int64_t t = 0; t < written && layout_.ranges[c][0] == layout_.ranges[c][1]; ++t)
      clip.values.row(t)[c] = layout_.ranges[c][0];
  }
  normalize_quaternions(clip.values);
  Shape shape = metadata.container.frame_shape.empty() ? layout_.frame_shape : metadata.container.frame_shape;
  shape.insert(shape.begin(), metadata.container.batched ? metadata.segments.front() : written);
  if (metadata.container.batched) shape.insert(shape.begin(), std::ssize(counts));
  clip.values.reshape(std::move(shape));
  if (clip.container.key.empty()) clip.container.key = layout_.key;
  return clip;
}

}  // namespace kinetok
