#pragma once

#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "clips/clip.h"
#include "motion/framing.h"
#include "motion/root_path.h"

namespace kinetok {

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

  Errors& operator+=(const Errors& other);
};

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

  /// How many feature frames each segment has.
  virtual std::vector<int64_t> feature_counts(const Framing& framing) const = 0;
  /// Empty if this kind of clip has no root.
  virtual std::vector<RootStep> root_steps(const Array<float>& /*frames*/) const { return {}; }
  /// The inverse of `extract`. Frames beyond those that `framing` asks for are ignored.
  virtual Clip restore(const Array<float>& frames, const Framing& framing, const RootPath& root) const = 0;
  /// A restored clip as a plain array.
  virtual Clip as_array(Clip clip) const { return clip; }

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
