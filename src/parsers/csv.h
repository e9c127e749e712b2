#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kinetok/base/array.h"

namespace kinetok {

/// Rows of numbers.
struct Csv {
  std::vector<std::string> header;  // empty if it has none
  std::vector<std::string> units;   // empty unless a row of units follows the header
  Array<double> values;
  std::vector<std::string> text_columns;  // the names or numbers of the columns without any number, which are left out
};

/// Fields are parted by commas, tabs or semicolons, as most lines have them; with the last two, a number may have a
/// decimal comma. Blank lines and those that start with '#' are passed over, but for a last such line that names the
/// columns, as NumPy writes it. So are titles above the header, and empty columns.
Csv parse_csv(std::string_view text);

/// A name that a spreadsheet would run as a formula gets an apostrophe in front, which `parse_csv` takes off again.
std::string csv_text(const std::vector<std::string>& header, const Array<float>& values, char delimiter);

}  // namespace kinetok
