#include "report/table.h"

namespace kinetok {
namespace {

std::string value_text(const Json& value) {
  if (value.is_number_float()) return number_text(value);
  // Strings keep JSON's escapes, so that text from a file cannot drive the terminal.
  const std::string text = json_text(value);
  return value.is_string() ? text.substr(1, text.size() - 2) : text;
}

}  // namespace

std::string table_text(const Table& rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (size_t c = 0; c < row.size(); ++c) widths[c] = std::max(widths[c], row[c].size());
  }
  std::string text;
  for (const auto& row : rows) {
    text += row[0] + std::string(widths[0] - row[0].size(), ' ');
    for (size_t c = 1; c < row.size(); ++c) text += std::string(widths[c] - row[c].size() + 3, ' ') + row[c];
    text += '\n';
  }
  return text;
}

std::string fields_text(const Json& object, const std::string& indent) {
  std::string text;
  for (const auto& [key, value] : object.items()) {
    text += concat(indent, value_text(key), ":");
    if (value.is_object()) {
      text += "\n" + fields_text(value, indent + "  ");
    } else if (value.is_array() && !value.empty() && value.front().is_string()) {
      text += "\n";
      for (const Json& line : value) text += concat(indent, "  ", value_text(line), "\n");
    } else {
      text += concat(" ", value_text(value), "\n");
    }
  }
  return text;
}

}  // namespace kinetok
