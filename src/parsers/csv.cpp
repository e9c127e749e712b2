#include "parsers/csv.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <regex>

#include "base/fail.h"
#include "parsers/words.h"

namespace kinetok {
namespace {

std::vector<std::string> fields_of(std::string_view line, char delimiter) {
  std::vector<std::string> fields(1);
  bool quoted = false;
  for (size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '"' && quoted && line.substr(i).starts_with("\"\"")) {
      fields.back() += line[i++];
    } else if (line[i] == '"') {
      quoted = !quoted;
    } else if (line[i] == delimiter && !quoted) {
      fields.emplace_back();
    } else {
      fields.back() += line[i];
    }
  }
  for (std::string& field : fields) field = std::string(trim(field));
  return fields;
}

/// Without the empty fields at the end: some programs end each line with a delimiter.
size_t filled_width(const std::vector<std::string>& fields) {
  size_t width = fields.size();
  while (width > 0 && fields[width - 1].empty()) --width;
  return width;
}

char delimiter_of(std::string_view line) {
  for (const char delimiter : {'\t', ';'}) {
    if (filled_width(fields_of(line, delimiter)) > 1) return delimiter;
  }
  return ',';
}

std::optional<double> number_in(std::string field, char delimiter) {
  if (delimiter != ',') std::ranges::replace(field, ',', '.');
  if (const std::string word = lower(field); word == "true" || word == "false") return word == "true" ? 1 : 0;
  return parse_number(field);
}

/// A spreadsheet's errors, such as #N/A and #DIV/0!, start as a comment does, but stand for a number.
bool is_comment(std::string_view line) {
  const std::string_view first = trim(line.substr(0, line.find_first_of(",;\t")));
  const bool is_error =
      first == "#N/A" || (first.find(' ') == std::string_view::npos && (first.ends_with('!') || first.ends_with('?')));
  return trim(line).starts_with('#') && !is_error;
}

/// Words; or 0, 1, 2 and so on, which pandas writes for columns that have no names.
bool is_header(const std::vector<std::string>& fields, char delimiter) {
  const auto is_number = [&](const std::string& field) { return number_in(field, delimiter).has_value(); };
  const size_t first = fields.front().empty() ? 1 : 0;
  bool counts = filled_width(fields) > 2 - first;
  for (size_t i = first; i < filled_width(fields); ++i) counts = counts && fields[i] == concat(i - first);
  return counts || std::ranges::none_of(fields, is_number) ||
         (!fields.front().empty() && !is_number(fields.front()) &&
          lower(fields.front()).find("time") != std::string::npos);
}

/// Whether a spreadsheet would run `name` as a formula, were it not for any apostrophes in front of it.
bool starts_formula(std::string_view name) {
  const size_t first = name.find_first_not_of("' \t");
  return first != std::string_view::npos && std::string_view("=+-@").find(name[first]) != std::string_view::npos;
}

/// Half are enough, since no list of units is complete.
bool is_units(const std::vector<std::string>& fields) {
  constexpr size_t kLongestUnit = 16;
  static const std::regex unit(
      R"(|-|%|°|\[.*\]|\(.*\)|#|units?|bool|count|seconds?|secs?|radians?|rad|degrees?|deg|met(er|re)s?|[mcunk]?[ms]|n|nm|hz|.+/.+)");
  const auto known = std::ranges::count_if(fields, [](const std::string& field) {
    return field.size() <= kLongestUnit && std::regex_match(lower(field), unit);
  });
  return 2 * known >= std::ssize(fields);
}

struct CsvLine {
  int64_t number;
  std::string_view text;
};

class CsvReader {
 public:
  explicit CsvReader(std::string_view text) {
    for (int64_t number = 1; !text.empty(); ++number) {
      const std::string_view line = take_line(text);
      if (is_comment(line) && lines_.empty()) comment_ = trim(line).substr(1);
      const bool is_blank = line.find_first_not_of(" \t,;\x1a") == std::string_view::npos;
      if (!is_comment(line) && !is_blank && (!lines_.empty() || !line.starts_with("sep=")))
        lines_.push_back({number, line});
    }
  }

  Csv read() {
    if (!lines_.empty()) {
      choose_delimiter();
      read_rows(std::span(lines_).subspan(read_opening()));
    }
    if (csv_.values.size() == 0)
      fail("expected rows of numbers parted by commas, tabs or semicolons, found none",
           lines_.empty() || delimiter_of(lines_.front().text) != ',' || fields(lines_.front()).size() > 1
               ? ""
               : "; its first line is " + quote(lines_.front().text));
    for (std::string& name : csv_.header) {
      if (name.starts_with('\'') && starts_formula(name)) name.erase(0, 1);
    }
    return std::move(csv_);
  }

 private:
  static constexpr size_t kMostOpeningLines = 64;

  std::vector<std::string> fields(const CsvLine& line) const { return fields_of(line.text, delimiter_); }
  size_t numbers_in(const std::vector<std::string>& own) const {
    return std::ranges::count_if(own,
                                 [&](const std::string& field) { return number_in(field, delimiter_).has_value(); });
  }

  /// A title may have any delimiter, so the last lines of the opening decide.
  void choose_delimiter() {
    const std::span opening = std::span(lines_).first(std::min(lines_.size(), 2 * kMostOpeningLines));
    std::map<char, int> votes;
    for (const CsvLine& line : opening.last((opening.size() + 1) / 2)) ++votes[delimiter_of(line.text)];
    delimiter_ = std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
    for (const CsvLine& line : opening.last((opening.size() + 1) / 2))
      usual_numbers_ = std::max(usual_numbers_, numbers_in(fields(line)));
  }

  /// Reads titles, the header and units. Returns the index of the first line after them.
  size_t read_opening() {
    size_t end = 0;  // of the last line that is surely no row of numbers
    for (size_t index = 0; index < std::min(lines_.size(), kMostOpeningLines); ++index) {
      const std::vector<std::string> own = fields(lines_[index]);
      if (is_header(own, delimiter_) && (end == 0 || numbers_in(own) == 0 || csv_.header.size() < usual_numbers_)) {
        if (end == index && end > 0 && filled_width(csv_.header) >= usual_numbers_ && is_units(own)) {
          csv_.units = own;
        } else {
          csv_.header = own;
        }
        end = index + 1;
      } else if (2 * numbers_in(own) > usual_numbers_ || number_in(own.front(), delimiter_)) {
        break;
      }
    }
    if (end == lines_.size()) return end;
    const size_t width = filled_width(fields(lines_[end]));
    if (width > 1 && filled_width(csv_.header) == 1) csv_.header.clear();  // only a title
    if (const auto names = fields_of(comment_, delimiter_);
        csv_.header.empty() && width > 1 && filled_width(names) == width && is_header(names, delimiter_))
      csv_.header = names;
    csv_.header.resize(filled_width(csv_.header));
    return end;
  }

  void read_rows(std::span<const CsvLine> rows) {
    if (rows.empty()) return;
    const size_t width = csv_.header.empty() ? filled_width(fields(rows.front())) : csv_.header.size();
    const auto name_of = [&](size_t column) {
      return csv_.header.empty() ? concat(column + 1) : quote(csv_.header[column]);
    };
    struct Column {
      bool has_number = false;
      bool has_text = false;
      std::string fault;  // about its first field that is no finite number
    };
    std::vector<Column> columns(width);
    std::vector<double> values;
    for (const CsvLine& line : rows) {
      const std::vector<std::string> own = fields(line);
      if (own.size() < width || filled_width(own) > width)
        fail("line ", line.number, ": expected ", count_text(static_cast<int64_t>(width), "field"), ", found ",
             std::max(filled_width(own), std::min(own.size(), width)));
      for (size_t index = 0; index < width; ++index) {
        Column& column = columns[index];
        const std::optional<double> value = number_in(own[index], delimiter_);
        // A spreadsheet's error stands for a number.
        column.has_number |= value.has_value() || own[index].starts_with('#');
        column.has_text |= !own[index].empty();
        if (column.fault.empty() && (!value || !std::isfinite(static_cast<float>(*value))))
          column.fault = concat("line ", line.number, ", column ", name_of(index), ": expected a finite number, found ",
                                quote(own[index]));
        if (column.has_number && !column.fault.empty()) fail(column.fault);
        values.push_back(value.value_or(0));
      }
    }
    // Only the last columns may be empty. One between others has lost its values.
    for (size_t index = 0; index + 1 < width; ++index) {
      if (!columns[index].has_text && columns[index + 1].has_number &&
          (csv_.header.empty() || !csv_.header[index].empty()))
        fail(columns[index].fault);
    }
    for (size_t index = 0; index < width; ++index) {
      if (columns[index].has_text && !columns[index].has_number) csv_.text_columns.push_back(name_of(index));
    }
    if (!csv_.units.empty()) csv_.units.resize(width);
    const auto keep_numeric = [&](auto& list) {
      size_t kept = 0;
      for (size_t index = 0; index < list.size(); ++index) {
        if (columns[index % width].has_number) std::swap(list[kept++], list[index]);
      }
      list.resize(kept);
    };
    keep_numeric(csv_.header);
    keep_numeric(csv_.units);
    keep_numeric(values);
    const Shape shape{std::ssize(rows), std::ssize(values) / std::ssize(rows)};
    csv_.values = {shape, std::move(values)};
  }

  std::vector<CsvLine> lines_;  // without blank lines and comments
  std::string_view comment_;    // the last one before them
  char delimiter_ = ',';
  size_t usual_numbers_ = 0;  // in a row
  Csv csv_;
};

}  // namespace

Csv parse_csv(std::string_view text) {
  if (is_utf16(text) || text.find('\0') != std::string_view::npos)
    fail("it is not UTF-8 text, and may be UTF-16; save it as UTF-8");
  return CsvReader(without_bom(text)).read();
}

std::string csv_text(const std::vector<std::string>& header, const Array<float>& values, char delimiter) {
  std::string text;
  for (size_t column = 0; column < header.size(); ++column) {
    const bool plain = header[column].find_first_of("\",;\t#") == std::string::npos;
    std::string name = header[column];
    std::ranges::replace_if(name, [](char c) { return c == '\n' || c == '\r'; }, ' ');
    std::string field = starts_formula(name) ? "'" : "";
    for (const char c : name) field.append(c == '"' ? 2 : 1, c);
    text += concat(plain ? field : concat('"', field, '"'), column + 1 < header.size() ? delimiter : '\n');
  }
  for (int64_t i = 0, width = values.row_size(); i < values.size(); ++i) {
    std::array<char, 32> digits{};
    text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), values.data()[i]).ptr);
    if (i < width && header.empty() && text.find_first_of(".e", text.rfind(delimiter) + 1) == std::string::npos)
      text += ".0";  // or 0, 1, 2 would read as a header
    text += (i + 1) % width == 0 ? '\n' : delimiter;
  }
  return text;
}

}  // namespace kinetok
