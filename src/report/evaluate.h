#pragma once

#include "base/json.h"
#include "codec/batch.h"

namespace kinetok {

/// Round-trips each job's clip, as bare tokens and as a `.ktk` file, and measures both. Jobs that fail get an error
/// and are left out.
Json evaluate(const Workers& workers, std::span<Job> jobs, const EncodeOptions& options);

/// The same for people.
std::string evaluation_text(const Json& evaluation);

}  // namespace kinetok
