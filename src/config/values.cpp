#include "config/values.h"

#include <algorithm>
#include <cmath>

namespace kinetok {
namespace {

std::string text_of(const Json& json) {
  return json.is_string() ? std::string(trim(json.get<std::string>())) : json_text(json);
}

[[noreturn]] void refuse(const Json& json, std::string_view expected) {
  fail_usage("expected ", expected, ", found ", quote(text_of(json)));
}

/// The items of an array, or of text with separators in it.
Json items_of(const Json& json, const char* separators) {
  if (json.is_array()) return json;
  Json items = Json::array();
  const std::string text = text_of(json);
  for (size_t begin = 0; begin < text.size();) {
    const size_t end = std::min(text.find_first_of(separators, begin), text.size());
    if (end > begin) items.push_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return items;
}

}  // namespace

void read_value(const Json& json, const Allowed& allowed, double& value) {
  const std::optional<double> number = parse_number(text_of(json));
  if (!number || std::isnan(*number) || *number < allowed.least || *number > allowed.most) {
    refuse(json, concat("a number from ", allowed.least, " to ", allowed.most));
  }
  value = *number;
}

void read_value(const Json& json, const Allowed& allowed, int64_t& value) {
  double number = 0;
  read_value(json, allowed, number);
  if (number != std::floor(number)) refuse(json, "a whole number");
  value = static_cast<int64_t>(number);
}

void read_value(const Json& json, const Allowed& /*allowed*/, bool& value) {
  const std::string text = lower(text_of(json));
  value = text == "true" || text == "1" || text == "yes";
  if (!value && text != "false" && text != "0" && text != "no") refuse(json, "true or false");
}

void read_value(const Json& json, const Allowed& allowed, std::string& value) {
  if (json.is_structured()) refuse(json, "text");
  if (allowed.choices.empty()) {
    value = json.is_string() ? json.get<std::string>() : json_text(json);
    return;
  }
  value = lower(text_of(json));
  if (std::ranges::count(allowed.choices, value) == 0) refuse(json, join(allowed.choices, " or "));
}

void read_value(const Json& json, const Allowed& allowed, std::vector<int64_t>& value) {
  value.clear();
  for (const Json& item : items_of(json, ", []")) read_value(item, allowed, value.emplace_back());
}

void read_value(const Json& json, const Allowed& allowed, std::map<std::string, double>& value) {
  value.clear();
  if (json.is_object() || text_of(json).starts_with('{')) {
    const Json object = json.is_object() ? json : parse_json(text_of(json));
    for (const auto& [name, number] : object.items()) read_value(number, allowed, value[name]);
    return;
  }
  for (const Json& item : items_of(json, ",")) {
    const std::string pair = text_of(item);
    const size_t equals = pair.rfind('=');
    if (equals == std::string::npos && allowed.implied) {
      value[pair] = *allowed.implied;
      continue;
    }
    if (equals == std::string::npos) refuse(item, "PATTERN=NUMBER");
    read_value(pair.substr(equals + 1), allowed, value[std::string(trim(pair.substr(0, equals)))]);
  }
}

}  // namespace kinetok
