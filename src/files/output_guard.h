#pragma once

#include <map>
#include <mutex>
#include <set>
#include <unordered_set>

#include "files/file.h"

namespace kinetok {

/// The hidden file in which each output folder keeps a receipt for every file that a command wrote there. A receipt
/// is a line with the hash of the file's name and contents.
constexpr const char* kReceiptsFile = ".kinetok-receipts";

/// Writes the outputs of a command, and holds the one rule for replacing files: without `force`, a file that exists is
/// replaced only if it has a receipt, which shows that kinetok wrote it and that nobody has changed it since. Inputs
/// and read-only files stay even then. Every refusal is an `OutputError`. Threads may share a guard.
class OutputGuard {
 public:
  /// `inputs` are the files that the command reads. Empty paths are ignored.
  explicit OutputGuard(bool force, const std::vector<fs::path>& inputs = {});

  /// Throws if `output` must not be replaced. Call it for each output before the work starts.
  void check(const fs::path& output) const;
  /// Throws if `output`, a file or a folder, is one of the inputs.
  void check_not_input(const fs::path& output) const;

  /// Whether kinetok wrote the file, and nobody has changed it since.
  bool is_unchanged_output(const fs::path& path) const;

  /// Checks `output`, and writes it with a receipt.
  void write(const fs::path& output, std::string_view bytes) const;
  /// Like `write`, for a file that was written in pieces.
  void commit(AtomicFile& file) const;

  /// Writes the files of one model, by path, after checking them all. Stored tokens may depend on a model, so its
  /// files get no receipts, and only `force` replaces one with other bytes.
  void write_model(const std::map<fs::path, std::string>& files) const;

 private:
  bool has_receipt(const fs::path& folder, const std::string& receipt) const;

  bool force_;
  std::set<fs::path> inputs_;
  mutable std::mutex mutex_;
  mutable std::map<fs::path, std::unordered_set<std::string>> receipts_;  // by folder, read on first use
};

/// Throws a `UsageError` unless the name of `output` ends in one of `extensions`.
void expect_extension(const fs::path& output, const std::vector<std::string>& extensions);

/// Whether `output` names one file that ends in `extension`, and not a folder. Throws if it has another extension.
bool names_one_file(const fs::path& output, const std::string& extension);

}  // namespace kinetok
