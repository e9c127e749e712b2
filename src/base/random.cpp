#include "base/random.h"

#include <bit>
#include <numeric>
#include <random>
#include <span>

#include "base/bytes.h"
#include "base/hash.h"

namespace kinetok {

uint64_t random_bits(std::initializer_list<uint64_t> coordinates) {
  return hash_bytes(bytes_of(std::span(coordinates)));
}

std::vector<int64_t> permutation(uint32_t seed, int64_t count) {
  std::vector<int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 engine(seed);
  for (int64_t last = count - 1; last > 0; --last) {
    // NumPy draws just enough bits, and draws again when the value is too large.
    const uint64_t mask = std::bit_ceil(static_cast<uint64_t>(last) + 1) - 1;
    int64_t other = last + 1;
    while (other > last) other = static_cast<int64_t>(engine() & mask);
    std::swap(order[last], order[other]);
  }
  return order;
}

}  // namespace kinetok
