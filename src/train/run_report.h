#pragma once

#include <map>

#include "train/config.h"

namespace kinetok::train {

/// What the report shows of a finished run that trained a tokenizer of clips: its best checkpoint on a bounded number
/// of the held-out clips. `fingerprints` are the task's.
Json held_out_page(const Config& config, const std::map<std::string, std::string>& fingerprints, int threads);

}  // namespace kinetok::train
