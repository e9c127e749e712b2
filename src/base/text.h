#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace kinetok {

/// `value` with six significant digits, in any locale.
std::string number_text(double value);
/// `value` with exactly `decimals` digits after the point.
std::string fixed_text(double value, int decimals);
std::string shape_text(std::span<const int64_t> shape);  // "[3, 4]"

template <class Part>
void append_text(std::string& text, const Part& part) {
  if constexpr (std::is_same_v<Part, std::filesystem::path>) {
    text += part.string();
  } else if constexpr (std::is_floating_point_v<Part>) {
    text += number_text(part);
  } else if constexpr (std::is_integral_v<Part> && !std::is_same_v<Part, char>) {
    text += std::to_string(part);
  } else {
    text += part;
  }
}

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  (append_text(text, parts), ...);
  return text;
}

/// `count` and the singular `noun` as "1 clip" or "2 clips".
std::string count_text(int64_t count, std::string_view noun);

/// Untrusted `text` for a message: in single quotes, cut to 80 bytes, with '?' in place of control characters.
std::string quote(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
/// ASCII letters only.
std::string lower(std::string_view text);
/// `text` without leading and trailing spaces, tabs and line ends.
std::string_view trim(std::string_view text);
std::string_view without_bom(std::string_view text);
bool is_utf8(std::string_view text);

/// Parses the decimal number that starts [text, end), in any locale. Returns where it ends, or null if there is none.
const char* read_number(const char* text, const char* end, double& value);
/// Parses all of `text` as a decimal number, in any locale. Empty if `text` is anything else.
std::optional<double> parse_number(std::string_view text);

/// Whether `a` sorts before `b` when digits compare as numbers: frame_2 comes before frame_10.
bool natural_less(std::string_view a, std::string_view b);

/// Whether `name` matches the glob `pattern` (`*`, `?`, `[a-z]`), ignoring letter case.
bool matches_pattern(std::string_view pattern, std::string_view name);

/// The candidate with the smallest edit distance from `word`, ignoring letter case. Empty if there are no candidates.
std::string nearest_word(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace kinetok
