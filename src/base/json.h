#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "base/fail.h"

namespace kinetok {

/// Keys are sorted, so equal values have equal text.
using Json = nlohmann::json;

/// Accepts a BOM and comments. Errors give the line and column.
Json parse_json(std::string_view text);

/// Bytes that are not UTF-8 (in a file name, say) become U+FFFD.
std::string json_text(const Json& value, int indent = -1);

/// The library's message without its identifier.
std::string json_message(const Json::exception& error);

/// Runs `work`, which reads fields of a description, and reports a missing or mistyped one as bad input.
template <class Work>
auto reading_json(std::string_view what, Work&& work) {
  try {
    return std::forward<Work>(work)();
  } catch (const Json::exception& error) {
    fail(what, " is malformed: ", json_message(error));
  }
}

/// A field that must be a whole number in [least, most].
int64_t json_integer(const Json& object, const std::string& key, int64_t least, int64_t most);

/// JSON holds only UTF-8. A file's name in any other encoding becomes "bytes:" and the name with %XX escapes.
std::string name_to_json(std::string_view name);
std::string name_from_json(std::string_view text);

}  // namespace kinetok
