#pragma once

#include "codec/encode.h"
#include "jobs/batch.h"

namespace kinetok {

/// Reads and encodes one clip.
InFlight tokenize_file(const Workers& workers, const FoundFile& input, const EncodeOptions& options, TokenForm form,
                       bool keep_source = false);
/// The same for one group of jobs. One that fails gets its error, and no tokens.
std::vector<InFlight> tokenize_files(const Workers& workers, std::span<Job> jobs, const EncodeOptions& options,
                                     TokenForm form, bool keep_sources = false);

/// The output's extension chooses between `.ktk` and `.npy`.
std::vector<Warning> encode_file(const Workers& workers, const fs::path& input, const fs::path& output,
                                 const EncodeOptions& options);
void encode_files(const Workers& workers, std::span<Job> jobs, const EncodeOptions& options);

}  // namespace kinetok
