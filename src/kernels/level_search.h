#pragma once

#include <cstdint>

/// Residual vector quantization (RVQ) through all levels at once, with what training needs from it. Every
/// implementation finds the ids that the runtime finds, and adds the statistics up in the order of the rows.
namespace kinetok::kernels {

/// Where a level's parts lie in arrays that hold those of all levels, one after another.
struct LevelShape {
  int64_t width = 0;  // the columns of a latent that it takes
  int64_t codes = 0;
  int64_t group = 0;
  int64_t nearest = 1;  // 0 chooses the largest dot product
  int64_t first_column = 0;
  int64_t first_code = 0;
  int64_t first_value = 0;
};

struct LevelSearch {
  int64_t rows = 0;
  int64_t width = 0;  // of a latent
  int64_t level_count = 0;
  int64_t groups = 1;
  int64_t widest = 0;   // of the levels
  float most_gain = 1;  // a group's adaptive gain stays within this factor of 1

  const LevelShape* levels = nullptr;
  const float* columns = nullptr;  // whole numbers, which differ within a level
  const float* scales = nullptr;   // [level_count]
  const float* gains = nullptr;    // for each code; may be null
  const float* codes = nullptr;
  const float* kept = nullptr;            // [rows]: the levels that reach `quantized`; null for all
  const float* pulling_levels = nullptr;  // [width]: the one level that adds to a column's `pull`; null for all
  const float* weights = nullptr;         // [rows], in the statistics

  float* residual = nullptr;        // [rows, width]; it starts as the latents
  float* adaptive_gains = nullptr;  // [rows, groups]; they start at 1
  int64_t* ids = nullptr;           // [rows, level_count]
  float* seen = nullptr;            // [level_count, rows, widest]: the first values of a row are what the level saw
  // These are added to.
  float* quantized = nullptr;   // [rows, width]
  float* commitment = nullptr;  // [rows]: over levels, the mean of the mean square between what is seen and its code
  float* pull = nullptr;        // [rows, width]: the gradient of that
  float* counts = nullptr;      // for each code, the weight of its rows
  float* sums = nullptr;        // like `codes`: their weighted sum
};

class Codebook;

/// Searches rows [begin, end). `codebooks` holds each level's codes.
void search_levels(const LevelSearch& search, const Codebook* codebooks, int64_t begin, int64_t end);
/// After the search, adds one level's `counts` and `sums`.
void add_level_statistics(const LevelSearch& search, int64_t level);

/// Both, for all rows and levels, in scalar code. It is what tests hold the others to.
void search_levels_plain(const LevelSearch& search);

}  // namespace kinetok::kernels
