#pragma once

#include "feature_cache/feature_set.h"
#include "graph/jumps.h"
#include "tasks/clips/options.h"

namespace kinetok::clips {

/// Random windows of a training set, and the augmentation of any window. `bits` alone decides each result. It keeps
/// a reference to the features.
class WindowSource {
 public:
  WindowSource(const FeatureSet& features, const AugmentOptions& options, std::optional<JumpCodes> jumps = {});

  /// What `draw` takes out of each step of a window.
  const std::optional<JumpCodes>& jumps() const { return jumps_; }

  int64_t frames() const { return frames_; }
  /// For the log: whether windows are mirrored, and if not, why. Empty if that was not asked for.
  const std::string& mirror_note() const { return mirror_note_; }

  /// Fills whole frames, not normalised. Past the end of a short clip, its last frame repeats.
  void draw(uint64_t bits, std::span<float> window) const;
  /// Mirrors the window for half of all `bits`, if windows are mirrored.
  void mirror_half(uint64_t bits, std::span<float> window) const;
  void augment(uint64_t bits, std::span<float> window) const;

 private:
  void choose_mirror();
  bool is_plausible(const FrameMirror& mirror) const;
  void scale_movement(float factor, std::span<float> window) const;
  void vary_channels(uint64_t bits, std::span<float> window) const;
  void draw_at_speed(uint64_t bits, float speed, std::span<float> window) const;

  const FeatureSet& features_;
  int64_t width_;
  double mix_;
  double speed_range_;
  double amplitude_range_;
  double reverse_;
  double habits_;
  double channel_mix_;
  std::optional<JumpCodes> jumps_;
  const PoseLayout* standard_body_ = nullptr;  // if the features are its own
  std::vector<bool> constant_;                 // for each channel of actions
  FrameMirror mirror_;
  std::string mirror_note_;
  int64_t frames_ = 0;
  std::vector<int64_t> ends_;  // of the runs, in frames times their weights
};

}  // namespace kinetok::clips
