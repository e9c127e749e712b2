// Two functions that take the place of MinGW's own, through the linker's --wrap.
#include <bit>
#include <cmath>
#include <cstdint>
#include <cwchar>

/// MinGW's `fmaf` rounds twice, which would change tokens. Here the exact sum is first rounded to an odd double.
extern "C" float __wrap_fmaf(float a, float b, float c) {
  const double product = static_cast<double>(a) * b;
  const double sum = product + c;
  const double of_c = sum - product;
  const double error = (product - (sum - of_c)) + (c - of_c);
  auto bits = std::bit_cast<uint64_t>(sum);
  if (std::isfinite(sum) && error != 0 && bits % 2 == 0) bits += (error > 0) == (sum > 0) ? 1 : -1;
  return static_cast<float>(std::bit_cast<double>(bits));
}

/// GCC 12.2 makes paths from narrow strings with `mbrtowc`, which knows no UTF-8, but gives them back as UTF-8. Beyond
/// 16 bits, a letter's first three bytes give the high surrogate, and its last byte the low one.
extern "C" size_t __wrap_mbrtowc(wchar_t* out, const char* text, size_t size, mbstate_t* /*state*/) {
  static thread_local uint32_t low_surrogate = 0;
  if (text == nullptr || size == 0) return text == nullptr ? 0 : static_cast<size_t>(-2);
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t length = low_surrogate != 0 || lead < 0xc0 ? 1 : lead < 0xe0 ? 2 : 3;
  if (size < length) return static_cast<size_t>(-2);
  uint32_t value = length == 1 ? lead : lead & (lead < 0xe0 ? 0x1f : 0x0f);
  for (size_t i = 1; i < length; ++i) value = value << 6 | (text[i] & 0x3f);
  if (low_surrogate != 0) {
    value = low_surrogate | (lead & 0x3f);
    low_surrogate = 0;
  } else if (lead >= 0xf0) {
    low_surrogate = 0xdc00 | (value & 0x0f) << 6;
    value = 0xd7c0 + (value >> 4);
  }
  if (out != nullptr) *out = static_cast<wchar_t>(value);
  return value == 0 ? 0 : length;
}
