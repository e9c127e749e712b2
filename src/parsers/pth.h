#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/pickle_values.h"
#include "parsers/zip.h"
#include "tensors/dtype.h"
#include "tensors/safetensors.h"

namespace kinetok {

/// Reads a dict that `torch.save` wrote, in the zip or the legacy format. Entries are interpreted on demand, and no
/// code is run. `bytes` must outlive the reader.
class Pth {
 public:
  /// With `or_pickle`, `bytes` may also be a plain pickle of a dict.
  explicit Pth(std::string_view bytes, bool or_pickle = false);
  Pth(const Pth&) = delete;
  Pth& operator=(const Pth&) = delete;

  /// The sorted string keys of the dict under `key`, if there is one. An empty `key` means the top-level dict.
  std::vector<std::string> keys(const std::string& key = "") const;
  /// The string under `key`, if there is one: in the dict under `dict`, or in the top one if that is empty.
  std::optional<std::string> text(const std::string& key, const std::string& dict = "") const;
  /// The tensors and NumPy arrays, as float32, in the dict under `key` (empty: the top-level dict). Only names that
  /// start with `prefix` are returned, with the prefix removed.
  TensorMap tensors(const std::string& key = "", std::string_view prefix = "");
  /// The tensor, NumPy array or number under `key`, as float32, if there is one. `dict` is as for `text`.
  std::optional<Array<float>> numbers(const std::string& key, const std::string& dict = "");

 private:
  const Pickled* find(const std::string& key, const std::string& dict) const;
  void open_zip(std::string_view bytes);
  void open_legacy(std::string_view bytes, bool or_pickle);
  std::string_view storage(std::string_view key);
  std::optional<Array<float>> read_value(const Pickled& value);
  Array<float> read_tensor(const Pickled& call);

  PickleReader pickles_;
  const Pickled* root_ = nullptr;
  std::optional<ZipReader> zip_;
  std::string folder_;  // the folder inside the zip that holds the members
  ZipMembers inflated_;
  std::map<std::string_view, std::string_view> legacy_storages_;
  bool big_endian_ = false;
  ValueBudget budget_;
};

/// The entries of the top-level dict that `pth_bytes` writes.
struct PthContents {
  TensorMap tensors;
  TensorMap numpy_arrays;
  std::map<std::string, TensorMap> dicts;
  std::map<std::string, std::string> texts;  // UTF-8
};

/// The bytes of a zip file for `torch.load`. `weights_only=True` works unless `contents` has NumPy arrays.
std::string pth_bytes(const PthContents& contents);

}  // namespace kinetok
