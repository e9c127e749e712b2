#pragma once

#include <array>
#include <optional>
#include <span>

#include "graph/level.h"

namespace kinetok {

/// Tokens for features that hold a value and then jump, as a gripper's command does. Principal components would spread
/// such a jump over most of a chunk's tokens.
///
/// A step opens with a pair of tokens for each jump. The first names the feature and the frame, and is one of the
/// highest ids, which the first level lacks. The second is the jump's height. The levels take the remaining columns,
/// and quantize what the jumps leave.
///
/// A feature of any kind that leaves its range gets such a pair too, which offsets the whole step. The levels have no
/// codes out there, and would miss every other feature in trying.
struct JumpCodes {
  std::vector<int64_t> features;
  std::vector<float> reaches;  // for each of `features`: its highest jump, normalised
  int64_t stride = 1;
  int64_t codes = 0;  // in every column
  int64_t most = 0;   // jumps that an encoder writes in a step, with the offsets
  /// For all features, or for none: the least and the greatest value in training, normalised.
  std::vector<std::array<float, 2>> ranges;

  /// The lowest id that names a jump. The ids of offsets come first, one for each of `ranges`.
  int64_t first_id() const { return codes - std::ssize(features) * (stride - 1) - std::ssize(ranges); }
  /// How many of a step's first `ids` belong to jumps.
  int64_t columns_in(std::span<const int32_t> ids) const;
};

/// Reads and validates a model's jumps, if it has any, and takes their ids from the first of `levels`.
std::optional<JumpCodes> read_jumps(const Json& description, int64_t features, int64_t stride,
                                    std::vector<Level>& levels);
void write_jumps(const JumpCodes& jumps, ModelFile& file);

}  // namespace kinetok
