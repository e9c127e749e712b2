#pragma once

#include <vector>

#include "base/json.h"

/// Reads numbers from camera files. Errors name the key.
namespace kinetok::scene {

inline const Json& json_field(const Json& object, const char* key) {
  if (!object.is_object()) fail("expected an object with ", quote(key), ", found ", quote(json_text(object)));
  if (!object.contains(key)) fail(quote(key), " is missing");
  return object[key];
}

/// Some exporters put their numbers in quotes.
inline double json_number(const Json& value, std::string_view name) {
  std::optional<double> number;
  if (value.is_number()) number = value.get<double>();
  if (value.is_string()) number = parse_number(trim(value.get_ref<const std::string&>()));
  if (!number || !std::isfinite(*number)) fail(quote(name), ": expected a number, found ", quote(json_text(value)));
  return *number;
}

inline double number_field(const Json& object, const char* key) { return json_number(json_field(object, key), key); }

inline std::vector<double> json_numbers(const Json& list, std::string_view name, size_t count) {
  if (!list.is_array() || list.size() != count) {
    fail(quote(name), ": expected a list of ", count, " numbers, found ", quote(json_text(list)));
  }
  std::vector<double> numbers;
  for (const Json& value : list) numbers.push_back(json_number(value, name));
  return numbers;
}

inline const Json& list_field(const Json& object, const char* key) {
  const Json& list = json_field(object, key);
  if (!list.is_array() || list.empty()) {
    fail(quote(key), ": expected a list of at least one camera, found ", quote(json_text(list)));
  }
  return list;
}

}  // namespace kinetok::scene
