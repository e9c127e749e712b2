#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kinetok/base/array.h"
#include "kinetok/export.h"
#include "kinetok/runtime/model.h"

namespace kinetok {

struct OpenOptions {
  Weights weights = Weights::kBest;
  /// The mean and scale that normalise features: a `data_stats.pth`, a `Mean.npy` beside its `Std.npy`, or a folder
  /// with either. Empty uses the model's statistics.
  std::filesystem::path stats;
  /// Millimetres per file unit, for `EncodeOptions::max_error`. 0 uses the model's unit.
  double unit_mm = 0;
  /// Whether decoding keeps planted feet from sliding. Unset uses the model's setting. Ignored with `max_error`.
  std::optional<bool> foot_lock;
};

struct EncodeOptions {
  /// Use only the first N quantizer levels. 0 means all.
  int64_t levels = 0;
  /// The bit rate that a `.ktk` file may spend on the root track, which corrects drift. 0 leaves the track out.
  /// Unset means 150, or for tokens that hold the path a tenth of their bit rate, from 30 to 150.
  std::optional<double> root_bits_per_second;
  /// Whether the input is an array of normalised feature frames, as the network takes them.
  bool normalized = false;
  /// The array to read from a `.npz` file. Needed only if several arrays could be the clip.
  std::string key;
  /// The width of the beam search over levels, at most 256. 1 is a greedy search.
  int64_t beam = 1;
  /// If positive, a `.ktk` file keeps every point within this many millimetres of the original (for plain arrays, every
  /// value, in the array's units). The encoder then uses the cheapest number of levels, up to `levels`.
  double max_error = 0;
  /// Replace any existing output, and allow a folder that holds another model's tokens. Without `force`, only a file
  /// that kinetok wrote, and that nobody has changed since, is replaced.
  bool force = false;
  /// A JSON file that maps SMPL's joint names to the clip's. Used when a HumanML3D model retargets a clip.
  std::filesystem::path joint_map;
  /// The animation to read from a glTF or FBX file. Needed only if the file has several.
  std::string animation;
  /// Threads that work on one clip, if the clip is long or the network is wide. 0 means one for each CPU.
  int threads = 1;
  /// The up axis of a clip that is retargeted or converted: "x", "y", "z", "-x", "-y" or "-z". Empty means detected.
  std::string up_axis;
  /// Leave arrays of over 4 kB that lie beside the motion in its file, such as SMPL's `dmpls`, out of a `.ktk` file.
  bool motion_only = false;
};

struct DecodeOptions {
  /// A clip of the model's rig, whose bone offsets and channel order the result takes. For another rig, use `rig`.
  std::filesystem::path skeleton;
  /// Keep only the first N frames. 0 means all.
  int64_t frames = 0;
  /// Write normalised feature frames, as the network gives them.
  bool normalized = false;
  /// For a model trained on BVH or HumanML3D, `decode_array` gives world joint positions, [frames, joints, 3].
  bool positions = false;
  /// The tokens' last axis is [steps * levels]. An incomplete last step is dropped, with a warning.
  bool flat = false;
  /// With `flat`, the number of tokens in a step; otherwise, the number of levels to decode. 0 means all.
  int64_t levels = 0;
  /// Replace any output. Otherwise only a file that kinetok wrote, and that nobody has changed since, is replaced.
  bool force = false;
  /// If not null, receives warnings about the tokens.
  std::vector<std::string>* warnings = nullptr;
  /// A humanoid rig to retarget the result to. With a glTF file, a `.glb` output is that file's character, animated.
  std::filesystem::path rig;
  /// A JSON file that maps SMPL's joint names to those of either rig, to correct the automatic match.
  std::filesystem::path joint_map;
};

struct Tokenizer;

/// A model, with the reading and writing of its kind of clip. Copies share the model. Thread-safe.
class KINETOK_EXPORT Codec {
 public:
  /// `source` is "humanoid" or "humanoid_hands", the shipped models; a model file; a training checkpoint; a run folder;
  /// or a PyTorch checkpoint of audio2photoreal, MoMask, T2M-GPT or MotionGPT. A path that exists wins over a name.
  static Codec open(const std::filesystem::path& source, const OpenOptions& options = {});
  /// From the contents of a model file or a training checkpoint, which are not needed afterwards.
  static Codec from_bytes(std::string_view bytes, const OpenOptions& options = {});

  const Model& model() const;
  /// Feature frames per second.
  double fps() const;

  /// Encodes the file `clip` to tokens [steps, levels], or [batch, steps, levels] if the file holds a batch. A
  /// calibration pose at the clip's start is left out. `warnings`, if not null, receives warnings about the clip.
  Tokens encode(const std::filesystem::path& clip, const EncodeOptions& options = {},
                std::vector<std::string>* warnings = nullptr) const;
  /// Encodes `clip`, [frames, ...], to tokens [steps, levels]. For a model trained on BVH, a frame is one line of the
  /// MOTION section, at the model's rate and on the model's skeleton. For AMASS, a frame is a row of `poses` followed
  /// by a row of `trans`. `warnings`, if not null, receives warnings about the clip.
  Tokens encode_array(Array<float> clip, const EncodeOptions& options = {},
                      std::vector<std::string>* warnings = nullptr) const;
  /// Encodes the file `clip` to `output`: a `.ktk` file, or bare tokens in a `.npy` file. Returns warnings.
  std::vector<std::string> encode(const std::filesystem::path& clip, const std::filesystem::path& output,
                                  const EncodeOptions& options) const;

  /// Decodes `tokens`, [steps, levels], to the file `output`, whose extension chooses the format. The motion starts at
  /// the origin and has the model's rate. For `walk.obj` or `walk.ply`, the folder `walk` gets a file for each frame.
  void decode(const Tokens& tokens, const std::filesystem::path& output, const DecodeOptions& options = {}) const;
  /// Decodes `tokens`, [steps, levels], to an array [frames, ...] of the kind that `encode_array` takes.
  Array<float> decode_array(const Tokens& tokens, const DecodeOptions& options = {}) const;
  /// Decodes the file `tokens` (`.ktk`, or bare tokens as `.npy`, JSON or text) to the file `output`.
  void decode(const std::filesystem::path& tokens, const std::filesystem::path& output,
              const DecodeOptions& options = {}) const;

 private:
  friend struct Tokenizer;
  explicit Codec(std::shared_ptr<const Tokenizer> tokenizer) : tokenizer_(std::move(tokenizer)) {}

  std::shared_ptr<const Tokenizer> tokenizer_;
};

}  // namespace kinetok
