#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

struct zip;

namespace kinetok {

/// Names and contents.
using ZipMembers = std::map<std::string, std::string>;

inline bool is_zip(std::string_view bytes) { return bytes.starts_with("PK"); }

/// Reads members of an archive in memory, which must outlive it.
class ZipReader {
 public:
  struct Entry {
    uint64_t index = 0;
    uint64_t size = 0;  // inflated
  };

  /// Throws if the members together would inflate past the limit.
  explicit ZipReader(std::string_view bytes);

  const std::map<std::string, Entry>& entries() const { return entries_; }
  std::string read(const std::string& name) const;

 private:
  std::unique_ptr<zip, void (*)(zip*)> archive_;
  std::map<std::string, Entry> entries_;
};

/// Members are stored uncompressed and undated, so equal contents give equal bytes.
std::string zip_bytes(const ZipMembers& members);

}  // namespace kinetok
