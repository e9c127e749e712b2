#pragma once

#include "codec/decode.h"
#include "jobs/glb_sink.h"

namespace kinetok {

/// Reads `.ktk`, or bare tokens from `.npy`. Errors leave the file's name to the caller.
Parcel read_parcel(const Tokenizer& tokenizer, const fs::path& path, const DecodeOptions& options);

/// Writes decoded parcels in the format that each output's extension names. It keeps references to its arguments.
class ClipWriter {
 public:
  /// It replaces no input of `jobs`, and no clip that those may have been made from.
  ClipWriter(const Tokenizer& tokenizer, const DecodeOptions& options, std::span<const Job> jobs);

  /// A batch becomes one array, one GLB file, or a numbered file for each item. Fills in the job's warnings and what
  /// was written.
  void write(Parcel& parcel, Job& job);
  /// Of the file that all jobs share, if they do.
  GlbSink& glb() { return glb_; }
  /// The files that `write` will make, which have passed the checks that need no clip.
  std::vector<fs::path> outputs_of(const Job& job) const;

 private:
  bool writes_arrays(const fs::path& output) const;
  void write_stacked(Parcel& parcel, Job& job) const;

  Restorer restorer_;
  const ClipSource& source_;
  const DecodeOptions& options_;
  OutputGuard guard_;
  GlbSink glb_;
};

void decode_files(const Workers& workers, std::span<Job> jobs, const DecodeOptions& options);

}  // namespace kinetok
