#include "base/text.h"

#include <fast_float/fast_float.h>
#include <utf8.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>

namespace kinetok {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Removes the leading digits from `text` and returns them without leading zeros.
std::string_view take_digits(std::string_view& text) {
  std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  while (digits.starts_with('0')) digits.remove_prefix(1);
  return digits;
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j] ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({replaced, row[j] + 1, diagonal + 1});
    }
  }
  return row.back();
}

/// Removes a letter, an escaped letter, a `?` or a set in brackets from `pattern`. Returns whether `letter` matches it.
bool take_matching_element(std::string_view& pattern, char letter) {
  const bool negated = pattern.starts_with("[!") || pattern.starts_with("[^");
  const size_t first = negated ? 2 : 1;
  if (const size_t end = pattern.starts_with('[') ? pattern.find(']', first + 1) : std::string_view::npos;
      end != std::string_view::npos) {
    bool found = false;
    for (size_t i = first; i < end; ++i) {
      const char least = pattern[i];
      if (i + 2 < end && pattern[i + 1] == '-') i += 2;
      found |= letter >= least && letter <= pattern[i];
    }
    pattern.remove_prefix(end + 1);
    return found != negated;
  }
  const size_t length = pattern.starts_with('\\') && pattern.size() > 1 ? 2 : 1;
  const bool matches = pattern.starts_with('?') || pattern[length - 1] == letter;
  pattern.remove_prefix(length);
  return matches;
}

std::string format_number(double value, std::chars_format format, int precision) {
  std::array<char, 400> buffer{};
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), value, format, precision).ptr};
}

}  // namespace

std::string number_text(double value) { return format_number(value, std::chars_format::general, 6); }

std::string fixed_text(double value, int decimals) { return format_number(value, std::chars_format::fixed, decimals); }

std::string shape_text(std::span<const int64_t> shape) {
  std::string text;
  for (const int64_t length : shape) text += concat(text.empty() ? "" : ", ", length);
  return concat("[", text, "]");
}

std::string count_text(int64_t count, std::string_view noun) { return concat(count, " ", noun, count == 1 ? "" : "s"); }

std::string quote(std::string_view text) {
  constexpr size_t kLongest = 80;
  std::string shown(text.substr(0, kLongest));
  const bool readable = is_utf8(shown);
  for (char& c : shown) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte == 0x7f || (byte > 0x7f && !readable)) c = '?';
  }
  return concat("'", shown, text.size() > kLongest ? "...'" : "'");
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) text += concat(i > 0 ? separator : "", parts[i]);
  return text;
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlank = " \t\r\n";
  const size_t first = text.find_first_not_of(kBlank);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlank) - first + 1);
}

std::string_view without_bom(std::string_view text) { return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text; }

bool is_utf8(std::string_view text) { return utf8::is_valid(text.begin(), text.end()); }

const char* read_number(const char* text, const char* end, double& value) {
  const auto [next, error] = fast_float::from_chars(text != end && *text == '+' ? text + 1 : text, end, value);
  return error == std::errc() ? next : nullptr;
}

std::optional<double> parse_number(std::string_view text) {
  double value = 0;
  const char* const end = std::to_address(text.end());
  return !text.empty() && read_number(std::to_address(text.begin()), end, value) == end ? std::optional(value)
                                                                                        : std::nullopt;
}

bool natural_less(std::string_view a, std::string_view b) {
  std::string_view x = a;
  std::string_view y = b;
  while (!x.empty() && !y.empty()) {
    if (is_digit(x.front()) && is_digit(y.front())) {
      const std::string_view m = take_digits(x);
      const std::string_view n = take_digits(y);
      if (m != n) return m.size() != n.size() ? m.size() < n.size() : m < n;
    } else if (x.front() != y.front()) {
      return x < y;
    } else {
      x.remove_prefix(1);
      y.remove_prefix(1);
    }
  }
  return x.empty() && y.empty() ? a < b : x.empty();
}

bool matches_pattern(std::string_view pattern, std::string_view name) {
  const std::string wanted = lower(pattern);
  const std::string text = lower(name);
  std::string_view rest = wanted;
  std::optional<std::pair<std::string_view, size_t>> after_star;  // where to try again, with one more letter skipped
  for (size_t at = 0; at < text.size();) {
    if (rest.starts_with('*')) {
      rest.remove_prefix(1);
      after_star = {rest, at};
    } else if (!rest.empty() && take_matching_element(rest, text[at])) {
      ++at;
    } else if (after_star) {
      rest = after_star->first;
      at = ++after_star->second;
    } else {
      return false;
    }
  }
  return rest.find_first_not_of('*') == std::string_view::npos;
}

std::string nearest_word(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string typed = lower(word);
  const auto best = std::ranges::min_element(
      candidates, {}, [&](const std::string& candidate) { return edit_distance(typed, lower(candidate)); });
  return best == candidates.end() ? "" : *best;
}

}  // namespace kinetok
