#pragma once

#include <functional>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "clips/chart.h"
#include "motion/framing.h"
#include "motion/root_path.h"

namespace kinetok {

/// Ends the warning of a clip that moves what tokens alone cannot express.
constexpr const char* kCannotRepresent = "the model cannot represent that motion without --max_error";

/// A clip as the network sees it, with all that it takes to turn that back into the clip.
struct Extracted {
  Array<float> frames;  // [frames, features] at the model's rate, segment after segment; not normalised
  Framing framing;
  RootPath root;            // one place for each of `frames`; empty if this kind of clip has no root
  int64_t calibration = 0;  // leading `frames` that are a calibration pose, and not motion
  std::vector<std::string> warnings;
};

/// Named errors over a number of frames. Adding them weights each mean by frames.
struct Errors {
  int64_t frames = 0;
  std::map<std::string, double> means;
  std::map<std::string, double> maxima;
  /// For each name, how many distances fell in each of a scale of bins 1% wide.
  std::map<std::string, std::vector<int64_t>> tails;

  void add_to_tail(const std::string& name, double distance);
  /// The middle of the bin in which `share` of a tail's distances is reached.
  double quantile(const std::string& name, double share) const;

  Errors& operator+=(const Errors& other);
};

/// How errors in features near one frame add up to an error that people see.
struct Leverage {
  Array<float> moves;    // [features, any]: the length of an error times this is that error, in mm
  int64_t drifting = 0;  // leading features that are velocities, and count by their sum over time
};

/// Writes the mirror image of a feature frame.
using FrameMirror = std::function<void(std::span<const float> frame, std::span<float> mirrored)>;

/// How one kind of clip maps to feature frames and back. A model stores one.
class Representation {
 public:
  virtual ~Representation() = default;

  virtual nlohmann::json to_json() const = 0;
  /// One line for people.
  virtual std::string summary() const = 0;
  /// Of the files that it reads and, unless asked otherwise, writes.
  virtual std::string extension() const = 0;
  /// Of the files that it takes from a folder.
  virtual std::vector<std::string> extensions() const { return {extension()}; }
  /// The array of a `.npz` file, and the files of an audio2photoreal folder, that it was trained on; else empty.
  virtual std::string key() const { return {}; }
  virtual std::string data_format() const { return {}; }
  virtual int64_t features() const = 0;
  /// Feature frames a second.
  virtual double fps() const = 0;
  /// The rate of files that do not give theirs.
  virtual double source_fps() const { return fps(); }

  /// Throws if the clip is not of this kind, rig or shape.
  virtual Extracted extract(const Clip& clip) const = 0;
  /// Runs of feature frames that a training window may lie in.
  virtual std::vector<Array<float>> training_sequences(const Clip& clip) const = 0;
  /// What to divide each feature by, given its variance in training.
  virtual std::vector<float> scales(std::span<const double> variance) const = 0;

  /// Empty if normalised features count alike.
  virtual std::optional<Leverage> leverage(std::span<const float> /*frame*/) const { return {}; }
  /// For each feature: 0, or 1 + the index of its part.
  virtual std::vector<int64_t> feature_parts() const { return std::vector<int64_t>(features()); }
  /// Empty if left and right are not known. It must not outlive this.
  virtual FrameMirror mirror() const { return {}; }

  /// How many feature frames each segment has.
  virtual std::vector<int64_t> feature_counts(const Framing& framing) const = 0;
  /// Empty if this kind of clip has no root.
  virtual std::vector<RootStep> root_steps(const Array<float>& /*frames*/) const { return {}; }
  /// The inverse of `extract`. Frames beyond those that `framing` asks for are ignored.
  virtual Clip restore(const Array<float>& frames, const Framing& framing, const RootPath& root) const = 0;
  /// A clip of the form that `restore` gives, with any values.
  virtual Clip blank(const Framing& framing) const;
  /// A restored clip as a plain array.
  virtual Clip as_array(Clip clip) const { return clip; }

  /// `reference` is a usual feature frame. The chart must not outlive this.
  virtual std::unique_ptr<Chart> chart(const Framing& framing, std::span<const float> reference) const = 0;
  /// Throws unless distances in `error_unit` can be promised.
  virtual void check_unit() const {}

  /// A copy whose `compare` takes a file unit as `unit_mm` millimetres. Its features are the same.
  virtual std::shared_ptr<const Representation> with_unit(double unit_mm) const = 0;
  /// The unit of `compare`.
  virtual std::string error_unit() const = 0;
  virtual Errors compare(const Clip& original, const Clip& decoded) const = 0;
  /// The mean distance that two runs of feature frames stand for, if features have a physical meaning.
  virtual std::optional<double> distance_mm(const Array<float>& /*a*/, const Array<float>& /*b*/) const { return {}; }
};

std::shared_ptr<const Representation> representation_from_json(const nlohmann::json& json);

}  // namespace kinetok
