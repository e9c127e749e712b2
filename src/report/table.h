#pragma once

#include <string>
#include <vector>

#include "base/json.h"

namespace kinetok {

using Table = std::vector<std::vector<std::string>>;

/// The first column is aligned left and the others right.
std::string table_text(const Table& rows);

/// One `key: value` line for each field of an object; nested objects are indented.
std::string fields_text(const Json& object, const std::string& indent = "");

}  // namespace kinetok
