#pragma once

#include <map>

#include "features/array_features.h"
#include "features/channel_rotation.h"

namespace kinetok {

/// What is known of one channel of a robot's actions.
struct ActionChannel {
  std::string name;           // its number, if the files do not say
  float radius = 1;           // half of the way from its 1st percentile to its 99th
  float weight = 1;           // of its errors, in those units
  std::vector<float> values;  // rising: all that it takes, if it is discrete; else empty
  /// A decoded value becomes the nearest of `values` if it is at most this far from it, or always if this is absent.
  std::optional<float> snap_distance;
  std::array<float, 2> limits{-std::numeric_limits<float>::max(), std::numeric_limits<float>::max()};
};

struct ActionLayout {
  ArrayLayout array;
  int64_t chunk = 1;  // frames
  bool named = false;
  std::vector<ActionChannel> channels;
  std::vector<ChannelRotation> rotations;
  std::vector<int64_t> stepped;  // the channels that hold a value and then jump, those that do so most first
};

ActionLayout action_layout_from_json(const nlohmann::json& json);

/// Arrays that are encoded in chunks, each by itself.
class ActionFeatures : public ArrayFeatures {
 public:
  static constexpr const char* kKind = "actions";

  explicit ActionFeatures(ActionLayout layout) : ArrayFeatures(layout.array), own_(std::move(layout)) {}

  const ActionLayout& actions() const { return own_; }

  nlohmann::json to_json() const override;
  std::string summary() const override;
  Extracted extract(const Clip& clip) const override;
  TrainingClip training_clip(const Clip& clip) const override;
  std::vector<float> scales(std::span<const double> variance) const override;
  Clip restore(const Array<float>& frames, const ClipMetadata& metadata, const RootPath& root) const override;

 protected:
  std::string channel_name(size_t channel) const override;

 private:
  /// Names the channels that have values which would decode to a discrete value beside them.
  std::optional<Warning> check_snapping(const Array<float>& frames) const;
  void check_names(const Clip& clip) const;

  ActionLayout own_;
};

}  // namespace kinetok
