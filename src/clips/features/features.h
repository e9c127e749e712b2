#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>

#include "clips/clip.h"
#include "clips/features/joint_view.h"
#include "motion/root_path.h"

namespace kinetok {

/// A clip as the network sees it, with all that it takes to turn that back into the clip.
struct Extracted {
  Array<float> frames;  // [frames, features] at the model's rate, segment after segment; not normalised
  Framing framing;
  RootPath root;            // one place for each of `frames`; empty if this kind of clip has no root
  int64_t calibration = 0;  // leading `frames` that are a calibration pose, and not motion
  std::vector<Warning> warnings;
};

/// How errors in features near one frame add up to an error that people see.
struct Jacobian {
  Array<float> moves;    // [features, any]: the length of an error times this is that error, in mm
  int64_t drifting = 0;  // leading features that are velocities, and count by their sum over time
};

/// Writes the mirror image of a feature frame.
using FrameMirror = std::function<void(std::span<const float> frame, std::span<float> mirrored)>;

/// How one kind of clip maps to feature frames and back.
class Features {
 public:
  virtual ~Features() = default;

  /// What a model stores, and `representation_from_json` reads.
  virtual nlohmann::json to_json() const = 0;
  /// One line for people.
  virtual std::string summary() const = 0;
  /// Values in a feature frame, and feature frames a second.
  virtual int64_t width() const = 0;
  virtual double fps() const = 0;

  /// Throws if the clip is not of this kind, rig or shape.
  virtual Extracted extract(const Clip& clip) const = 0;
  /// Those warnings of `extract` that say how the clip is unlike the training clips as a whole.
  virtual std::vector<Warning> differences(const Clip& /*clip*/) const { return {}; }
  /// How many feature frames each segment has.
  virtual std::vector<int64_t> feature_counts(const Framing& framing) const = 0;
  /// Empty if this kind of clip has no root.
  virtual std::vector<RootStep> root_steps(const Array<float>& /*frames*/) const { return {}; }
  /// The inverse of `extract`. Frames beyond those that `framing` asks for are ignored.
  virtual Clip restore(const Array<float>& frames, const Framing& framing, const RootPath& root) const = 0;
  /// A clip of the form that `restore` gives, with any values.
  virtual Clip blank(const Framing& framing) const {
    const std::vector<int64_t> counts = feature_counts(framing);
    const Array<float> frames({std::accumulate(counts.begin(), counts.end(), int64_t{0}), width()});
    return restore(frames, framing, integrate(root_steps(frames), {}));
  }

  /// Runs of feature frames that a training window may lie in.
  virtual std::vector<Array<float>> training_sequences(const Clip& clip) const = 0;
  /// What to divide each feature by, given its variance in training.
  virtual std::vector<float> scales(std::span<const double> variance) const = 0;
  /// Empty if normalised features count alike.
  virtual std::optional<Jacobian> jacobian(std::span<const float> /*frame*/) const { return {}; }
  /// For each feature: 0, or 1 + the index of its part.
  virtual std::vector<int64_t> feature_parts() const { return std::vector<int64_t>(width()); }
  /// The ways in which left and right might be paired, given the mean frame. They must not outlive this.
  virtual std::vector<FrameMirror> mirrors(std::span<const float> /*usual_frame*/) const { return {}; }
  /// Empty if the features stand for no skeleton. It must not outlive this.
  virtual std::optional<JointView> joints() const { return {}; }
};

/// A feature with less variance than this never changes.
constexpr double kLeastVariance = 1e-20;

}  // namespace kinetok
