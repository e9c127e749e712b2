#pragma once

#include <torch/types.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "kinetok/export.h"

/// VideoPose3D's batch generators. Its `poses_2d` are the inputs here, and its `poses_3d` the targets.
namespace kinetok::data {

/// A data set, with one float32 CPU tensor per clip of T frames. The data is not copied, so it may be memory-mapped.
struct Sequences {
  std::vector<torch::Tensor> inputs;   ///< [T, ...]; [T, joints, coordinates] for mirroring
  std::vector<torch::Tensor> targets;  ///< [T, ...]; may be empty
  std::vector<torch::Tensor> cameras;  ///< [parameters]; may be empty
};

/// Left-right mirroring. A mirrored copy negates the first coordinate, swaps each left joint with the right joint at
/// the same index, and negates camera parameters 2 and 7 (the centre's x and the first tangential distortion).
struct Mirror {
  std::vector<int64_t> input_left;
  std::vector<int64_t> input_right;
  std::vector<int64_t> target_left;
  std::vector<int64_t> target_right;
};

/// `targets` and `cameras` are undefined if the `Sequences` have none.
struct Batch {
  torch::Tensor inputs;   ///< [rows, frames + 2 * pad, ...]
  torch::Tensor targets;  ///< [rows, frames, ...]
  torch::Tensor cameras;  ///< [rows, parameters]
  torch::Tensor mask;     ///< [rows, frames]: 1 inside the clip, 0 where its first or last frame is repeated
};

struct GeneratorOptions {
  int64_t pad = 0;               ///< extra input frames on each side
  int64_t causal_shift = 0;      ///< moves the inputs this many frames into the past
  std::optional<Mirror> mirror;  ///< if set, each sample also comes as a mirrored copy
  int64_t rank = 0;              ///< of this process, from 0 to `world_size` - 1
  int64_t world_size = 1;
  bool pin_memory = false;
};

/// How to handle an epoch's last batch if the chunks do not fill it.
enum class LastBatch : uint8_t {
  kShort,  ///< a smaller batch, padded with the epoch's first chunks until all ranks have equal rows
  kDrop,   ///< no batch, as with PyTorch's `drop_last`
  kFill,   ///< filled with the epoch's first chunks, so global batches do not depend on the number of ranks
};

struct ChunkOptions {
  int64_t batch_size = 1;    ///< chunks per batch on each rank
  int64_t chunk_length = 1;  ///< target frames per chunk
  bool shuffle = true;
  uint32_t seed = 1234;
  LastBatch last_batch = LastBatch::kShort;
  bool endless = false;  ///< starts the next epoch automatically
  bool shift = false;    ///< moves each clip's chunks by a seeded offset per epoch, instead of centring them
};

/// Progress through the data, over all ranks. It stays valid when the number of ranks or the batch size changes.
struct Position {
  int64_t epoch = 0;
  int64_t chunk = 0;

  bool operator==(const Position&) const = default;
};

/// Cuts clips into chunks of equal length, for training. Every rank gets equally many batches, none empty. Chunks are
/// shuffled as by NumPy's `RandomState(seed + epoch).permutation`, and dealt to the ranks in turn.
class KINETOK_EXPORT ChunkedGenerator {
 public:
  /// `chunking` says how `sequences` are cut and batched; `options` how they are padded, mirrored and sharded.
  ChunkedGenerator(Sequences sequences, const ChunkOptions& chunking, GeneratorOptions options = {});

  /// This rank's next batch. Empty once the epoch is over, until `set_epoch` starts one.
  std::optional<Batch> next();
  void set_epoch(int64_t epoch) { seek({epoch, 0}); }
  Position position() const { return position_; }
  /// Continues from `position`, as returned earlier by `position()`.
  void seek(const Position& position);

  /// In the current epoch: the number of chunks over all ranks, and of batches on each rank.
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
class KINETOK_EXPORT UnchunkedGenerator {
 public:
  /// `options` says how `sequences` are padded, mirrored and sharded.
  explicit UnchunkedGenerator(Sequences sequences, GeneratorOptions options = {});

  /// The number of batches on this rank, and the batch at `index`, from 0 to `size()` - 1.
  int64_t size() const;
  Batch operator[](int64_t index) const;
  int64_t num_frames() const;                     ///< over all ranks
  void set_mirror(std::optional<Mirror> mirror);  ///< an empty `mirror` turns mirroring off

 private:
  Sequences sequences_;
  GeneratorOptions options_;
};

}  // namespace kinetok::data
