#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/zip.h"

namespace kinetok {

/// NumPy's archive of named `.npy` files. The bytes must outlive it.
class Npz {
 public:
  explicit Npz(std::string_view bytes) : zip_(bytes) {}

  std::vector<std::string> keys() const;
  bool contains(const std::string& key) const { return zip_.entries().contains(key + ".npy"); }
  /// The size of `read(key)`, for a key that is there.
  uint64_t size(const std::string& key) const { return zip_.entries().at(key + ".npy").size; }
  /// The bytes of that `.npy` file.
  std::string read(const std::string& key) const;

 private:
  ZipReader zip_;
};

/// `arrays` maps keys to the bytes of `.npy` files.
std::string npz_bytes(ZipMembers arrays);

}  // namespace kinetok
