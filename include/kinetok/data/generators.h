#pragma once

#include <torch/types.h>

#include <cstdint>
#include <optional>
#include <vector>

/// VideoPose3D's batch generators. Its `poses_2d` are the inputs here, and its `poses_3d` the targets.
namespace kinetok::data {

/// One entry for each clip: float32 CPU tensors. They are not copied, so they may view a memory-mapped file.
struct Sequences {
  std::vector<torch::Tensor> inputs;   ///< [T, ...]; [T, joints, coordinates] for mirroring
  std::vector<torch::Tensor> targets;  ///< the same lengths; may be empty
  std::vector<torch::Tensor> cameras;  ///< [parameters]; may be empty
};

/// A mirrored copy negates the first coordinate, swaps these joints, and negates camera parameters 2 and 7 (the
/// centre's x and the first tangential distortion).
struct Mirror {
  std::vector<int64_t> input_left;
  std::vector<int64_t> input_right;
  std::vector<int64_t> target_left;
  std::vector<int64_t> target_right;
};

/// A stream that the sequences lack is undefined.
struct Batch {
  torch::Tensor inputs;   ///< [rows, frames + 2 * pad, ...]
  torch::Tensor targets;  ///< [rows, frames, ...]
  torch::Tensor cameras;  ///< [rows, parameters]
  torch::Tensor mask;     ///< [rows, frames]: 1 inside the clip, and 0 where its edge is repeated
};

struct GeneratorOptions {
  /// Extra input frames on each side.
  int64_t pad = 0;
  /// Moves the inputs this many frames into the past.
  int64_t causal_shift = 0;
  std::optional<Mirror> mirror;
  int64_t rank = 0;
  int64_t world_size = 1;
  bool pin_memory = false;
};

/// What becomes of an epoch's last batch if the chunks do not fill it.
enum class LastBatch : uint8_t {
  kShort,  ///< it is smaller, padded with chunks from the start until all ranks have as many
  kDrop,   ///< `drop_last`
  kFill,   ///< it is filled from the start, so that global batches are the same for any number of ranks
};

struct ChunkOptions {
  /// For each rank.
  int64_t batch_size = 1;
  int64_t chunk_length = 1;
  bool shuffle = true;
  uint32_t seed = 1234;
  LastBatch last_batch = LastBatch::kShort;
  /// Goes on into the next epoch by itself.
  bool endless = false;
  /// Moves each clip's chunks by a seeded offset in each epoch. Otherwise they are centred on the clip.
  bool shift = false;
};

/// How far the ranks together have come. It stays valid when their number or the batch size changes.
struct Position {
  int64_t epoch = 0;
  int64_t chunk = 0;

  bool operator==(const Position&) const = default;
};

/// Cuts clips into chunks of equal length, for training. They are shuffled as by NumPy's
/// `RandomState(seed + epoch).permutation`, and dealt to the ranks in turn. Every rank gets as many batches, none
/// empty.
class ChunkedGenerator {
 public:
  ChunkedGenerator(Sequences sequences, const ChunkOptions& chunking, GeneratorOptions options = {});

  /// Nothing once the epoch is over, until `set_epoch`.
  std::optional<Batch> next();
  void set_epoch(int64_t epoch) { seek({epoch, 0}); }
  Position position() const { return position_; }
  void seek(const Position& position);

  /// In the current epoch: the chunks of all ranks, and the batches of each.
  int64_t num_chunks() const { return std::ssize(chunks_); }
  int64_t num_batches() const;

 private:
  struct Chunk {
    int64_t sequence;
    int64_t start;
    bool mirrored;
  };

  void plan_epoch();
  int64_t rows_at(int64_t chunk) const;

  Sequences sequences_;
  ChunkOptions chunking_;
  GeneratorOptions options_;
  Position position_;
  std::vector<Chunk> chunks_;
};

/// Whole clips one at a time, for evaluation. With `mirror`, a batch's second row is the mirrored copy. Each clip goes
/// to exactly one rank, so ranks may differ by one batch: sum their results afterwards.
class UnchunkedGenerator {
 public:
  explicit UnchunkedGenerator(Sequences sequences, GeneratorOptions options = {});

  /// This rank's batches.
  int64_t size() const;
  Batch operator[](int64_t index) const;
  /// Of all ranks together.
  int64_t num_frames() const;
  void set_mirror(std::optional<Mirror> mirror);

 private:
  Sequences sequences_;
  GeneratorOptions options_;
};

}  // namespace kinetok::data
