#pragma once

#include "data/feature_cache.h"
#include "tasks/codec/options.h"

namespace kinetok::codec {

/// Random windows of a training set, and the augmentation of any window. `bits` alone decides each result. It keeps
/// a reference to the features.
class WindowSource {
 public:
  WindowSource(const data::FeatureSet& features, const AugmentOptions& options);

  int64_t frames() const { return ends_.empty() ? 0 : ends_.back(); }
  bool mirrors() const { return static_cast<bool>(mirror_); }

  /// Fills whole frames, not normalised. Past the end of a short clip, its last frame repeats.
  void draw(uint64_t bits, std::span<float> window) const;
  void augment(uint64_t bits, std::span<float> window) const;

 private:
  bool mirror_is_plausible() const;
  void maybe_mirror(uint64_t bits, std::span<float> window) const;

  const data::FeatureSet& features_;
  int64_t width_;
  double mix_;
  FrameMirror mirror_;
  std::vector<int64_t> ends_;  // of the runs, in frames
};

}  // namespace kinetok::codec
