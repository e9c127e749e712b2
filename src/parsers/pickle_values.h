#pragma once

#include <map>
#include <optional>
#include <string>

#include "kinetok/base/array.h"
#include "parsers/pickle.h"

/// Extracts dicts and NumPy arrays from the nodes of a pickle.
namespace kinetok {

/// The entries of `dict` whose keys are strings. Empty if the node is not a dict.
std::map<std::string, const Pickled*> pickled_entries(const Pickled& dict);

/// The integers of `tuple`, which holds a shape or strides.
Shape pickled_lengths(const Pickled& tuple);

/// Limits the total size of the arrays read from one file, since a pickle can refer to an array any number of times.
class ValueBudget {
 public:
  explicit ValueBudget(uint64_t file_bytes);
  /// Deducts `values` floats from the budget. Throws if they do not fit.
  void spend(int64_t values);

 private:
  uint64_t bytes_;
};

/// The NumPy array or scalar `value` as float32, charged to `budget`. Empty if `value` is anything else.
std::optional<Array<float>> pickled_array(const Pickled& value, ValueBudget& budget);

/// joblib pickles an array as an object of this name, and writes the values right after it. `Pickled::text` has them.
constexpr std::string_view kJoblibArray = "NumpyArrayWrapper";
/// Takes those values from `in`, for the object's `state`.
std::string_view read_joblib_values(const Pickled& state, ByteReader& in);

/// The Python number or NumPy scalar `value` as a 0-dimensional array. Empty if `value` is anything else.
std::optional<Array<float>> pickled_number(const Pickled& value, ValueBudget& budget);

/// The Python object that `numpy.save` wrapped in the 0-dimensional `array`.
const Pickled& unwrap_object(const Pickled& array);

}  // namespace kinetok
