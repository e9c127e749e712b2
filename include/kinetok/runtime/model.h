#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace kinetok {

/// Which of a training checkpoint's two sets of weights to use. An exported model has one.
enum class Weights : uint8_t {
  kBest,  ///< whichever validated better
  kLive,
  kEma,
};

struct ModelInfo {
  std::string arch;
  /// Covers what inference uses, so a checkpoint and its exports share it.
  uint64_t hash = 0;
  /// Values in one feature frame.
  int64_t features = 0;
  /// The size of each level's codebook.
  std::vector<int64_t> codes;
  /// Frames for each step of tokens.
  int64_t stride = 1;
  /// How many frames must follow one before it can leave the decoder.
  int64_t latency_frames = 0;
  /// An encoder started on a step boundary mid-stream gives the same tokens as any other after this many frames.
  int64_t encoder_warm_up_frames = 0;
  /// The same for the frames of a decoder.
  int64_t decoder_warm_up_frames = 0;
  /// Whether the model carries a mean and a scale for each feature.
  bool has_statistics = false;
};

struct Network;

/// A trained tokenizer, ready to run. Copies share it, and any number of threads and streams may use it at once.
class Model {
 public:
  /// `path` is a model file, a training checkpoint, or a run folder (for its best checkpoint).
  static Model load(const std::filesystem::path& path, Weights weights = Weights::kBest);

  const ModelInfo& info() const;

 private:
  friend struct Network;
  explicit Model(std::shared_ptr<const Network> network) : network_(std::move(network)) {}

  std::shared_ptr<const Network> network_;
};

}  // namespace kinetok
