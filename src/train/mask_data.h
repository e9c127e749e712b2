#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/notes.h"
#include "train/config.h"

namespace kinetok::train {

/// A run's masks, as grids of values from 0 to 255, one after another.
struct MaskSet {
  std::vector<uint8_t> train;
  std::vector<uint8_t> val;
  std::map<std::string, std::string> fingerprints;  // of each image
};

MaskSet read_mask_set(const Config& config, int threads, const Notes& notes);

}  // namespace kinetok::train
