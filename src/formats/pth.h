#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/dtype.h"
#include "formats/pickle_values.h"
#include "formats/safetensors.h"
#include "formats/zip.h"

namespace kinetok {

/// A dict that `torch.save` wrote, as a zip or a legacy file. Only what is asked for is interpreted, and nothing is
/// run. The bytes must outlive it.
class Pth {
 public:
  /// With `or_pickle`, a plain pickle of a dict will do too.
  explicit Pth(std::string_view bytes, bool or_pickle = false);
  Pth(const Pth&) = delete;
  Pth& operator=(const Pth&) = delete;

  /// The keys that are strings, sorted: of the dict under `key` if there is one, or of the top one if that is empty.
  std::vector<std::string> keys(const std::string& key = "") const;
  /// The string under `key`, if there is one.
  std::optional<std::string> text(const std::string& key) const;
  /// The tensors and NumPy arrays, as float32, of the dict under `key`; of the top one if it is empty. Only those whose
  /// names have `prefix`, which is taken off.
  TensorMap tensors(const std::string& key = "", std::string_view prefix = "");
  /// The tensor, NumPy array or number under `key`, as float32, if there is one.
  std::optional<Array<float>> numbers(const std::string& key);

 private:
  void open_zip(std::string_view bytes);
  void open_legacy(std::string_view bytes, bool or_pickle);
  std::string_view storage(std::string_view key);
  std::optional<Array<float>> read_value(const Pickled& value);
  Array<float> read_tensor(const Pickled& call);

  PickleReader pickles_;
  const Pickled* root_ = nullptr;
  std::optional<ZipReader> zip_;
  std::string folder_;  // that a zip's members lie in
  ZipMembers inflated_;
  std::map<std::string_view, std::string_view> legacy_storages_;
  bool big_endian_ = false;
  ValueBudget budget_;
};

/// What `pth_bytes` puts in the top dict.
struct PthContents {
  TensorMap tensors;
  TensorMap numpy_arrays;
  std::map<std::string, TensorMap> dicts;
  std::map<std::string, std::string> texts;  // UTF-8
};

/// A zip file that `torch.load` reads with `weights_only=True`, unless it has NumPy arrays.
std::string pth_bytes(const PthContents& contents);

}  // namespace kinetok
