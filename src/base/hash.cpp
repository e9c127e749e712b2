#include "base/hash.h"

#ifdef __EMSCRIPTEN__
#include <emscripten.h>  // xxHash would include it with C linkage, which its templates cannot have
#endif

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace kinetok {

uint64_t hash_bytes(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::string hash_text(uint64_t hash) {
  std::string text(16, '0');
  for (int i = 15; i >= 0; --i, hash >>= 4) text[i] = "0123456789abcdef"[hash & 15];
  return text;
}

}  // namespace kinetok
