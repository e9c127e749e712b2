#include "features/action_features.h"

#include <algorithm>
#include <cmath>

#include "base/json.h"
#include "base/limits.h"

namespace kinetok {
namespace {

constexpr std::array<std::string_view, 3> kRotationKinds{"angle", "rotation_vector", "quaternion"};

ChannelRotation rotation_from_json(const Json& json, int64_t channels) {
  const auto kind = std::ranges::find(kRotationKinds, json.at("kind").get<std::string>()) - kRotationKinds.begin();
  const ChannelRotation rotation{static_cast<ChannelRotation::Kind>(kind),
                                 json_integer(json, "first", 0, channels),
                                 json.at("centre"),
                                 json.at("period"),
                                 json.at("lowest"),
                                 json_integer(json, "positive", -1, 3)};
  if (kind == std::ssize(kRotationKinds) || rotation.first + rotation.width() > channels ||
      (rotation.width() == 1 && rotation.period <= 0))
    fail("the rotation at channel ", rotation.first, " is malformed");
  return rotation;
}

float nearest_value(const ActionChannel& channel, float value) {
  return std::ranges::min(channel.values, {}, [&](float own) { return std::abs(own - value); });
}

}  // namespace

ActionLayout action_layout_from_json(const Json& json) {
  ActionLayout layout{array_layout_from_json(json), json_integer(json, "chunk", 1, limits::kFrames), json.at("named")};
  for (const Json& entry : json.at("channels")) {
    // Format version 2 kept an angle's period with its channel.
    if (const float period = entry.value("period", 0.0F); period > 0) {
      const float lowest = entry.value("lowest", 0.0F);
      layout.rotations.push_back(
          {ChannelRotation::Kind::kAngle, std::ssize(layout.channels), {lowest + period / 2}, period, lowest});
    }
    ActionChannel& channel = layout.channels.emplace_back(ActionChannel{entry.at("name"),
                                                                        entry.at("radius"),
                                                                        entry.at("weight"),
                                                                        entry.value("values", std::vector<float>()),
                                                                        {},
                                                                        entry.value("limits", ActionChannel{}.limits)});
    if (entry.contains("snap_distance")) channel.snap_distance = entry["snap_distance"].get<float>();
    const bool is_sound = channel.radius > 0 && channel.weight > 0 && channel.limits[0] <= channel.limits[1];
    if (!is_sound) fail("channel ", quote(channel.name), " needs a positive radius and weight, and limits that rise");
  }
  const int64_t count = std::ssize(layout.channels);
  if (layout.array.frame_shape != Shape{count} || layout.array.frame_step != 1)
    fail("expected a description of each of its ", layout.array.width(), " channels");
  for (const Json& entry : json.value("rotations", Json::array()))
    layout.rotations.push_back(rotation_from_json(entry, count));
  for (const Json& entry : json.value("stepped", Json::array()))
    layout.stepped.push_back(json_integer({{"stepped", entry}}, "stepped", 0, std::ssize(layout.array.ranges) - 1));
  return layout;
}

Json ActionFeatures::to_json() const {
  Json json = ArrayFeatures::to_json();
  json.update({{"kind", kKind}, {"chunk", own_.chunk}, {"named", own_.named}});
  for (const ActionChannel& channel : own_.channels) {
    Json& entry = json["channels"].emplace_back(
        Json{{"name", channel.name}, {"radius", channel.radius}, {"weight", channel.weight}});
    if (!channel.values.empty()) entry["values"] = channel.values;
    if (channel.snap_distance) entry["snap_distance"] = *channel.snap_distance;
    if (channel.limits != ActionChannel{}.limits) entry["limits"] = channel.limits;
  }
  for (const auto& [kind, first, centre, period, lowest, positive] : own_.rotations) {
    json["rotations"].push_back({{"kind", kRotationKinds[static_cast<size_t>(kind)]},
                                 {"first", first},
                                 {"centre", centre},
                                 {"period", period},
                                 {"lowest", lowest},
                                 {"positive", positive}});
  }
  if (!own_.stepped.empty()) json["stepped"] = own_.stepped;
  return json;
}

std::string ActionFeatures::summary() const {
  std::string text = concat("actions of ", count_text(width(), "channel"), " at ", fps(), " fps, in chunks of ",
                            count_text(own_.chunk, "frame"));
  const auto list = [&](const char* kind, const auto& is_one) {
    std::vector<std::string> names;
    for (int64_t c = 0; c < width(); ++c) {
      if (is_one(c)) names.push_back(quote(own_.channels[c].name));
    }
    if (!names.empty()) text += concat("; ", kind, ": ", join(names, ", "));
  };
  list("constant", [&](int64_t c) { return own_.channels[c].values.size() == 1; });
  list("discrete", [&](int64_t c) { return own_.channels[c].values.size() > 1; });
  list("stepped", [&](int64_t c) { return std::ranges::count(own_.stepped, c) > 0; });
  list("rotations that wrap", [&](int64_t c) {
    return std::ranges::any_of(
        own_.rotations, [&](const ChannelRotation& own) { return c >= own.first && c < own.first + own.width(); });
  });
  return text;
}

std::string ActionFeatures::channel_name(size_t channel) const {
  return own_.named ? quote(own_.channels[channel].name) : concat(channel);
}

std::optional<Warning> ActionFeatures::check_snapping(const Array<float>& frames) const {
  constexpr float kUnnoticedShare = 0.05F;
  std::vector<std::string> names;
  for (int64_t c = 0; c < width(); ++c) {
    const ActionChannel& channel = own_.channels[c];
    if (channel.values.size() < 2) continue;
    const float snaps = channel.snap_distance.value_or(channel.radius);
    bool is_lost = false;
    for (int64_t i = c; i < frames.size() && !is_lost; i += width()) {
      const float gap = std::abs(frames.data()[i] - nearest_value(channel, frames.data()[i]));
      is_lost = gap > kUnnoticedShare * snaps && gap <= snaps;
    }
    if (is_lost) names.push_back("channel " + channel_name(c));
  }
  if (names.empty()) return std::nullopt;
  return Warning{Warning::Kind::kUnrepresentedMotion,
                 concat("it gives ", join(names, ", "),
                        " values that decode to the nearest of the few that training saw; "
                        "train on such clips, or with --discrete_values 0")};
}

void ActionFeatures::check_names(const Clip& clip) const {
  for (size_t c = 0; own_.named && c < std::min(clip.channel_names.size(), own_.channels.size()); ++c) {
    if (clip.channel_names[c] != own_.channels[c].name)
      fail("channel ", c, ": expected ", quote(own_.channels[c].name), " as in training, found ",
           quote(clip.channel_names[c]));
  }
}

Extracted ActionFeatures::extract(const Clip& clip) const {
  constexpr double kSameRate = 0.05;
  check_names(clip);
  std::optional<Clip> smooth;  // only if there are rotations
  const int64_t length = clip.values.shape()[layout().batch_size(clip.values.shape()) > 0 ? 1 : 0];
  for (const ChannelRotation& rotation : own_.rotations) {
    if (!smooth) smooth = clip;
    for (int64_t t = 0; t < clip.values.size() / width(); ++t) {
      float* frame = smooth->values.data() + t * width();
      rotation.bring_near(frame, t % length % own_.chunk == 0 ? rotation.centre : rotation.values_in(frame - width()));
    }
  }
  Extracted extracted = ArrayFeatures::extract(smooth ? *smooth : clip);
  if (const std::optional<Warning> warning = check_snapping(extracted.frames)) extracted.warnings.push_back(*warning);
  if (clip.frame_time > 0 && std::abs(clip.frame_time * fps() - 1) > kSameRate) {
    extracted.warnings.push_back(
        {Warning::Kind::kUnlikeModel, concat("its times give ", fixed_text(1 / clip.frame_time, 1),
                                             " fps, and the model is for ", fps(), "; it is not resampled")});
  }
  return extracted;
}

/// A window may start anywhere, so a rotation is followed through a whole run, which ends before it has gone far.
TrainingClip ActionFeatures::training_clip(const Clip& clip) const {
  TrainingClip whole = ArrayFeatures::training_clip(clip);
  std::vector<Array<float>> runs;
  for (Array<float>& frames : whole.runs) {
    int64_t first = 0;
    for (int64_t t = 0; t < frames.rows(); ++t) {
      bool far = false;
      for (const ChannelRotation& rotation : own_.rotations) {
        float* frame = frames.row(t).data();
        rotation.bring_near(frame, t == first ? rotation.centre : rotation.values_in(frame - width()));
        const float farthest = rotation.kind == ChannelRotation::Kind::kQuaternion ? 1.8F : rotation.period;
        far |= rotation.squared_distance(frame, rotation.centre) > farthest * farthest;
      }
      if (t + 1 == frames.rows() || (far && std::min(t - first, frames.rows() - t) > 2 * own_.chunk))
        runs.push_back(frames.slice(std::exchange(first, t + 1), t + 1));
    }
  }
  return {std::move(runs), std::move(whole.warnings)};
}

std::vector<float> ActionFeatures::scales(std::span<const double> /*variance*/) const {
  std::vector<float> result(own_.channels.size());
  std::ranges::transform(own_.channels, result.begin(),
                         [](const ActionChannel& channel) { return channel.radius / channel.weight; });
  return result;
}

Clip ActionFeatures::restore(const Array<float>& frames, const ClipMetadata& metadata, const RootPath& root) const {
  Clip clip = ArrayFeatures::restore(frames, metadata, root);
  const int64_t count = width();
  for (const ChannelRotation& rotation : own_.rotations) {
    for (int64_t i = 0; i < clip.values.size(); i += count) rotation.restore(clip.values.data() + i);
  }
  for (int64_t c = 0; c < count; ++c) {
    const ActionChannel& channel = own_.channels[c];
    if (own_.named) clip.channel_names.push_back(channel.name);
    if (channel.values.empty() && channel.limits == ActionChannel{}.limits) continue;
    for (int64_t i = c; i < clip.values.size(); i += count) {
      float& value = clip.values.data()[i];
      const float nearest = channel.values.empty() ? value : nearest_value(channel, value);
      if (std::abs(nearest - value) <= channel.snap_distance.value_or(HUGE_VALF)) value = nearest;
      value = std::clamp(value, channel.limits[0], channel.limits[1]);
    }
  }
  return clip;
}

}  // namespace kinetok
