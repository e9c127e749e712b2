#pragma once

#include "codec/decode.h"
#include "jobs/batch.h"

namespace kinetok {

/// Reads `.ktk`, or bare tokens from `.npy`. Errors leave the file's name to the caller.
Parcel read_parcel(const Tokenizer& tokenizer, const fs::path& path);

/// Writes decoded parcels in the format that each output's extension names. It keeps references to its arguments.
class ClipWriter {
 public:
  ClipWriter(const Tokenizer& tokenizer, const DecodeOptions& options)
      : restorer_(tokenizer, options), source_(tokenizer.representation.source), normalized_(options.normalized) {}

  /// A batch becomes one array, or one numbered file for each item.
  Totals write(Parcel& parcel, const fs::path& output) const;

 private:
  Restorer restorer_;
  const ClipSource& source_;
  bool normalized_;
};

void decode_files(const Workers& workers, std::span<Job> jobs, const DecodeOptions& options);

}  // namespace kinetok
