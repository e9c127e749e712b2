#pragma once

#include <string>

#include "tasks/mask/mask_files.h"

namespace kinetok::masks {

/// Templates for fine-tuning records. They may hold {tokens}, {category} and {sentence}.
struct RecordOptions {
  /// Empty: the annotation's sentence if it has one, else "segment" and its category.
  std::string prefix;
  std::string suffix = "{tokens}";
};

/// Throws `UsageError` for a field in braces that is none of these.
void check_templates(const RecordOptions& options);

/// Lines of JSON with `image`, `prefix` and `suffix`: one, or one for each sentence if a template uses it.
std::string record_lines(const Sample& sample, const std::string& tokens, const RecordOptions& options);

}  // namespace kinetok::masks
