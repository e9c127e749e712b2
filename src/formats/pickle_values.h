#pragma once

#include <map>
#include <optional>
#include <string>

#include "formats/pickle.h"
#include "kinetok/base/array.h"

/// Dicts and NumPy arrays among the nodes of a pickle.
namespace kinetok {

/// The entries whose keys are strings; none if `dict` is something else.
std::map<std::string, const Pickled*> pickled_entries(const Pickled& dict);

/// A tuple of lengths or strides.
Shape pickled_lengths(const Pickled& tuple);

/// What a file may still produce. A pickle can show one array any number of times.
class ValueBudget {
 public:
  explicit ValueBudget(uint64_t file_bytes);
  /// Throws if there is no room for so many floats.
  void spend(int64_t values);

 private:
  uint64_t bytes_;
};

/// A NumPy array or scalar of numbers, as float32. Empty if `value` is something else.
std::optional<Array<float>> pickled_array(const Pickled& value, ValueBudget& budget);

/// A Python number or a NumPy scalar as an array without axes. Empty for anything else.
std::optional<Array<float>> pickled_number(const Pickled& value, ValueBudget& budget);

/// The Python object that `numpy.save` wrapped in an array without axes.
const Pickled& unwrap_object(const Pickled& array);

}  // namespace kinetok
