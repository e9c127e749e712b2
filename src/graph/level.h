#pragma once

#include <string>
#include <vector>

#include "graph/tensor_source.h"

/// Residual vector quantization (RVQ): each level quantizes what the ones before it left of a latent.
namespace kinetok {

/// However many codes' gains multiply up, a group's adaptive gain stays within this factor of 1.
constexpr float kMostGain = 64;

/// How a level chooses its code.
enum class Search : uint8_t { kNearest, kDot, kCosine, kThresholds };

/// One coordinate of a code that has no table: the number of thresholds below the input chooses its value.
struct Digit {
  std::vector<float> thresholds;  // rising
  std::vector<float> values;      // one more than thresholds
  int32_t weight = 1;             // in the id
};

/// One token of a step. It sees some columns of the residual, divided by `scale` and by its group's adaptive gain.
struct Level {
  std::string name;     // its tensors are name.columns, name.scale and name.gains; empty if it sees the whole residual
  int64_t group = 0;    // groups have columns and adaptive gains of their own (product quantization)
  bool adapts = false;  // whether it has `gains`
  Search search = Search::kNearest;
  std::string codes_name;  // of the tensor `codes`, which thresholds do without
  std::vector<Digit> digits;

  std::vector<int32_t> columns;  // empty: all, with no scale or gain
  float scale = 1;
  std::vector<float> gains;  // for each code, what it multiplies the adaptive gain by
  Array<float> codes;        // [count, width]; of unit length for kCosine

  int64_t width() const { return digits.empty() ? codes.shape()[1] : std::ssize(digits); }
  /// The number of ids.
  int64_t size() const;
};

/// Checks the quantizer that a model describes.
std::vector<Level> read_levels(TensorSource& tensors, int64_t latent_width);
/// The description of levels that all have a name, or all have none.
Json levels_json(const std::vector<Level>& levels);

}  // namespace kinetok
