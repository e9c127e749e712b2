#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kinetok/export.h"

namespace kinetok {

/// Which of a training checkpoint's two sets of weights to use. An exported model holds only one set.
enum class Weights : uint8_t {
  kBest,  ///< whichever validated better
  kLive,  ///< as the optimiser left them
  kEma,   ///< their exponential moving average
};

struct ModelInfo {
  std::string arch;            ///< the architecture's name
  uint64_t hash = 0;           ///< of everything that inference uses, so a checkpoint and its exports share it
  int64_t features = 0;        ///< values per feature frame
  std::vector<int64_t> codes;  ///< the size of each level's codebook
  int64_t stride = 1;          ///< frames per step of tokens
  int64_t latency_frames = 0;  ///< the most frames that must be encoded after a frame before it is decoded
  /// An encoder started mid-clip on a step boundary gives the whole clip's tokens after this many frames,
  /// except in the path's columns, which depend on where the encoder started.
  int64_t encoder_warm_up_frames = 0;
  /// A decoder started mid-clip gives the whole clip's frames after this many frames, except for the root's steering.
  int64_t decoder_warm_up_frames = 0;
  /// Whether some levels predict from their own past. The two warm-ups then hold only for the levels before those; a
  /// decoder started mid-clip approaches the whole clip's frames, and never equals them.
  bool predicts = false;
  bool has_statistics = false;  ///< whether the model holds a mean and a scale for each feature
};

struct Network;

/// A trained tokenizer, ready to run. Copies share the weights; any number of threads and streams may use one model.
class KINETOK_EXPORT Model {
 public:
  /// `path` is a model file, a checkpoint, or a run folder (its best checkpoint). `weights` selects the set to load.
  static Model load(const std::filesystem::path& path, Weights weights = Weights::kBest);
  /// From the contents of a model file or a checkpoint, which are not needed afterwards.
  static Model from_bytes(std::string_view bytes, Weights weights = Weights::kBest);

  const ModelInfo& info() const;

 private:
  friend struct Network;
  explicit Model(std::shared_ptr<const Network> network) : network_(std::move(network)) {}

  std::shared_ptr<const Network> network_;
};

}  // namespace kinetok
