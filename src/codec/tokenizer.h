#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "bitstream/ktk.h"
#include "codec/engine.h"
#include "conversion/figure.h"
#include "kinetok/codec/codec.h"
#include "representation/representation.h"

namespace kinetok {

struct ModelFile;
enum class RootSource : uint8_t;

/// The binding of a model's body, made when a clip of another rig first needs it.
struct LazyBinding {
  std::once_flag made;
  std::shared_ptr<const BoundRig> binding;
};

/// Tokens on their way back to a clip.
struct Encoded {
  Tokens tokens;
  ClipMetadata metadata;
  std::string root_track;
  std::string correction;
  bool in_pieces = false;  // see `Ktk`
};

Tokens first_levels(const Tokens& tokens, int64_t levels);

/// What is behind a `Codec`: the steps before and after the network, one clip at a time.
struct Tokenizer {
  Model model;
  Representation representation;
  bool locks_feet = false;
  fs::path source;      // the file that it was opened from, if any
  OpenOptions options;  // that it was opened with
  /// The model, if `source` is a checkpoint of a run, which training may replace at any time. See `keep_model`.
  std::shared_ptr<const ModelFile> checkpoint_model;
  std::string assumed;             // of an imported checkpoint, for people; or empty
  std::string statistics_warning;  // the same
  std::shared_ptr<LazyBinding> lazy_binding = std::make_shared<LazyBinding>();

  static Tokenizer from(const ModelFile& file, const Measure& measure = {});
  static Tokenizer with_options(const ModelFile& file, const OpenOptions& options);
  static Tokenizer open(const fs::path& source, const OpenOptions& options = {});
  static const std::shared_ptr<const Tokenizer>& impl(const Codec& codec) { return codec.tokenizer_; }

  /// Whether a clip is one of the skeletal kinds that a model of HumanML3D's features converts.
  bool converts(const Clip& clip) const;
  /// Maps the model's body to the standard body. Null unless the model is for a humanoid's skeleton or SMPL poses.
  std::shared_ptr<const BoundRig> body_binding() const;
  /// If the model is for a humanoid and the clip has another rig, binds the clip to the model's body. Throws if the
  /// clip is no humanoid.
  void bind_other_rig(Clip& clip, const ConvertOptions& conversion) const;
  /// With `normalized`, the clip is taken as feature frames.
  Extracted extract(const Clip& clip, bool normalized) const;
  /// `decoded` is what the decoder makes of the clip's tokens.
  std::string root_track(const Extracted& clip, const Array<float>& decoded, double bits_per_second) const;

  /// Both throw unless this model can decode the tokens.
  Encoded accept(Ktk ktk) const;
  Encoded accept(Tokens tokens) const;

  /// Without a root track, each segment starts where it does in `starts`, or else the clip starts at the origin.
  RootPath root_path(const Encoded& encoded, const Array<float>& decoded, const RootPath& starts = {}) const;
  /// What a `FootLock` needs to know about the root of a clip with or without a root track.
  RootSource root_source(bool has_root_track) const;
  /// Holds planted feet still, if this tokenizer does that.
  void lock_feet(Array<float>& decoded, const Encoded& encoded, RootPath& path) const;
  /// Both of those, and then the clip. `decoded` is not needed if there is a correction.
  Clip restore(const Encoded& encoded, Array<float> decoded, const RootPath& starts = {}) const;
  /// The steps of tokens in each segment.
  std::vector<int64_t> step_counts(const ClipMetadata& metadata) const;

  /// Adds `statistics_warning`, if there is one, to `warnings`. Throws it if the model has no statistics at all.
  void check_statistics(std::vector<Warning>& warnings) const;

  /// The mean feature frame, or zeros if the model has no statistics.
  std::vector<float> usual_frame() const;

  /// Throws unless the model was trained on skeletal clips.
  const PoseLayout& pose_layout() const;
  /// The body and the form of a BVH file, or the model's own if the path is empty.
  std::pair<Body, ConventionDifference> read_body(const fs::path& clip) const;

  /// What is applied to a clip before the network sees it, for people.
  std::string preprocessing() const;
  double steps_per_second() const { return representation.features->fps() / static_cast<double>(model.info().stride); }
  double tokens_per_second(int64_t levels) const { return steps_per_second() * static_cast<double>(levels); }
  /// Of fixed-length tokens, with the first `levels` levels.
  double bits_per_second(int64_t levels) const;
};

/// What encoding and decoding run on.
struct Workers {
  const Tokenizer& tokenizer;
  Engine& engine;
  int threads = 0;
};

}  // namespace kinetok
