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

/// Six significant digits, whatever the locale.
std::string number_text(double value);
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

/// "1 clip", "2 clips".
std::string count_text(int64_t count, std::string_view noun);

/// Text from a file, made fit for a message: in quotes, shortened, and without control characters.
std::string quote(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string lower(std::string_view text);
std::string_view trim(std::string_view text);
std::string_view without_bom(std::string_view text);
bool is_utf8(std::string_view text);

/// The number that the whole of `text` spells, if it does.
std::optional<double> parse_number(std::string_view text);

/// Orders runs of digits by value: frame_2 comes before frame_10.
bool natural_less(std::string_view a, std::string_view b);

/// Whether `name` matches a pattern with `*` and `?`, in any letter case.
bool matches_pattern(std::string_view pattern, std::string_view name);

/// The candidate that takes the fewest edits to reach from `word`.
std::string nearest_word(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace kinetok
