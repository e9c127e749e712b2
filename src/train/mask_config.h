#pragma once

#include "train/config_keys.h"

namespace kinetok::train {

/// The keys that only the training of a mask tokenizer reads.
struct MaskConfig {
  void add_keys(KeyList& /*list*/) {}
};

}  // namespace kinetok::train
