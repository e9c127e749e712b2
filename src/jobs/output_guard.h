#pragma once

#include <set>

#include "codec/tokenizer.h"

namespace kinetok {

/// What a command must not replace unless it is forced to.
class OutputGuard {
 public:
  explicit OutputGuard(bool force) : force_(force) {}

  /// Files that the command reads. Empty paths are passed over.
  void protect(std::span<const fs::path> inputs);
  /// The clips that the tokens in `folder` were made from, by its manifest or that of a folder above it.
  void note_sources(const fs::path& folder);

  /// Throws if `output` is an input, or is read-only.
  void check(const fs::path& output) const;
  /// And if it is a `.npy` file that holds no tokens.
  void check_for_tokens(const fs::path& output) const;
  /// And if it may be the original of `tokens`, and is not already `decoded`.
  void check_for_clip(const fs::path& output, const fs::path& tokens, const Clip& decoded) const;

 private:
  bool force_;
  std::set<fs::path> inputs_;
  std::set<fs::path> folders_seen_;
  std::set<fs::path> sources_;
  std::set<fs::path> decoded_;  // by an earlier command
};

}  // namespace kinetok
