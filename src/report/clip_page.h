#pragma once

#include "base/json.h"
#include "jobs/batch.h"

namespace kinetok {

/// What `write_report` shows of a tokenizer of clips. `evaluation` is what `evaluate` made of the other arguments, and
/// the clips that are played are read again. `unit_mm` is the unit that the user gave in place of the model's.
Json clip_page(const Workers& workers, std::span<const Job> jobs, const EncodeOptions& options, const Json& evaluation,
               std::optional<double> unit_mm = {});

}  // namespace kinetok
