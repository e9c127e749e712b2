#pragma once

#include <set>

#include "base/json.h"
#include "jobs/batch.h"

namespace kinetok {

/// One clip's playback (see playback.h) in about `bytes` bytes. It has a version for each number of levels in `curve`,
/// and last the `.ktk` file's.
Json clip_playback(const Workers& workers, const FoundFile& file, const EncodeOptions& options,
                   const std::set<int64_t>& curve, std::optional<double> unit_mm, int64_t bytes);

/// What `write_report` shows of a tokenizer of clips. `evaluation` is what `evaluate` made of the other arguments, and
/// the clips that are played are read again. `unit_mm` is the unit that the user gave in place of the model's.
Json clip_page(const Workers& workers, std::span<const Job> jobs, const EncodeOptions& options, const Json& evaluation,
               std::optional<double> unit_mm = {});

}  // namespace kinetok
