#pragma once

#include <set>
#include "base/json.h"
#include "jobs/batch.h"

namespace kinetok {

/// The numbers of levels that a model is measured with: every one up to 8, and for more some that spread over them.
std::set<int64_t> curve_levels(int64_t levels);

/// Round-trips each job's clip, as bare tokens and as a `.ktk` file, and measures both. Jobs that fail get an error
/// and are left out.
Json evaluate(const Workers& workers, std::span<Job> jobs, const EncodeOptions& options);

/// Adds the size of the `.ktk` files together with the model that it takes to decode them.
void count_model(Json& evaluation, int64_t model_bytes);

/// An evaluation for people.
std::string evaluation_text(const Json& evaluation);

}  // namespace kinetok
