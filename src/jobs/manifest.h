#pragma once

#include "jobs/batch.h"

/// `manifest.jsonl`: a line for each file that `encode` or `decode` wrote into a folder.
namespace kinetok {

constexpr const char* kManifestFile = "manifest.jsonl";

struct ManifestRecord {
  std::string line;
  fs::path output;  // from the folder; empty if the line is not ours
  fs::path source;
  bool decoded = false;
};

/// Empty if the folder has none.
std::vector<ManifestRecord> read_manifest(const fs::path& folder);

/// Adds the jobs that succeeded. Earlier records stay, unless their file was replaced or is gone.
void write_manifest(const Tokenizer& tokenizer, std::span<const Job> jobs, const fs::path& folder, bool decoded);

}  // namespace kinetok
