#pragma once

#include "base/fail.h"
#include "base/file.h"

namespace kinetok::scene {

inline void refuse_to_replace(const fs::path& input, const fs::path& output) {
  std::error_code ignored;
  if (fs::equivalent(input, output, ignored)) fail(output, ": it is an input; choose another name");
}

/// Throws unless the name ends in one of `extensions`.
inline void expect_output(const fs::path& output, const std::vector<std::string>& extensions) {
  if (std::ranges::count(extensions, extension_of(output)) == 0) {
    fail_usage(output, ": expected an output name that ends in ", join(extensions, " or "));
  }
}

/// Whether `output` names one file that ends in `extension`, and not a folder.
inline bool names_one_file(const fs::path& output, const std::string& extension) {
  std::error_code ignored;
  if (!output.has_extension() || fs::is_directory(output, ignored)) return false;
  if (extension_of(output) == extension) return true;
  fail_usage(output, ": expected a name that ends in ", extension, ", or a folder (end it with /)");
}

}  // namespace kinetok::scene
