#pragma once

#include "train/config_keys.h"

namespace kinetok::train {

/// The keys that only the training of a lifter reads.
struct LiftConfig {
  void add_keys(KeyList& /*list*/) {}
};

}  // namespace kinetok::train
