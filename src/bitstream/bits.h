#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kinetok {

/// Packs bits into bytes, the most significant first.
class BitWriter {
 public:
  void put(uint64_t value, int bits);
  /// An exponential Golomb code: values below 2^order take order + 1 bits, and each doubling two more.
  void put_golomb(uint64_t value, int order);

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
  int free_bits_ = 0;
};

/// Throws at the end of its bytes.
class BitReader {
 public:
  explicit BitReader(std::string_view bytes) : bytes_(bytes) {}

  uint64_t get(int bits);
  uint64_t get_golomb(int order);

 private:
  std::string_view bytes_;
  size_t position_ = 0;
};

}  // namespace kinetok
