// Quantizes a codebook for the screen. Highway compiles this file once for each instruction set.
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "kernels/screen.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/screen_builder.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/screen_lanes.h"

HWY_BEFORE_NAMESPACE();
namespace kinetok::kernels {  // NOLINT(modernize-concat-nested-namespaces): the inner name is a macro
namespace HWY_NAMESPACE {
namespace {

#if KINETOK_TARGET_SCREENS

HWY_INLINE void store_words(hn::Vec<Words> v, uint32_t* words) {
  hn::Store(hn::BitCast(hn::RebindToUnsigned<Floats>(), v), hn::RebindToUnsigned<Floats>(), words);
}

/// Quantizes the kLanes codes from `first` on, which lie in the low or the high halves of their words.
void quantize_codes(const Packed& packed, int64_t first, Screen& screen) {
  const Floats d;
  const Words w;
  const float* terms = packed.weights.data() + packed.index(0, first);
  const auto real = hn::FirstN(d, std::min(kLanes, packed.columns - first));
  const auto centred = [&](int64_t k) HWY_ATTR {
    if (k >= packed.depth) return hn::Zero(d);
    return hn::IfThenElseZero(real, hn::Sub(hn::Neg(hn::Load(d, terms + k * kPanel)), hn::Set(d, screen.mean[k])));
  };
  Vector scale = hn::Set(d, 1e-30F);
  Vector along_mean = hn::Zero(d);
  Vector along_size = hn::Zero(d);
  Vector length = hn::Zero(d);
  for (int64_t run = 0; run < packed.depth; run += kScreenRun) {
    Vector squares = hn::Zero(d);
    for (int64_t k = run; k < std::min(run + kScreenRun, packed.depth); ++k) {
      const Vector value = centred(k);
      const Vector term = hn::Load(d, terms + k * kPanel);
      const Vector product = hn::Mul(value, hn::Set(d, screen.mean[k]));
      squares = hn::MulAdd(value, value, squares);
      length = hn::MulAdd(term, term, length);
      along_mean = hn::Add(along_mean, product);
      along_size = hn::Add(along_size, hn::Abs(product));
      scale = hn::Max(scale, hn::Mul(hn::Abs(value), hn::Set(d, 1 / kLargestCodeDigit)));
    }
    // The least scale keeps a run whose squares underflow short too.
    scale = hn::Max(scale, hn::Mul(hn::Sqrt(hn::Add(squares, hn::Set(d, 1e-34F))), hn::Set(d, 1 / kLongestCodeRun)));
  }
  const Vector start = hn::IfThenElseZero(real, hn::Load(d, packed.start.data() + first));
  // Lowered by more than the rounding of its own sum, and of the bound's.
  const Vector margin =
      hn::Mul(hn::Add(hn::Abs(start), along_size), hn::Set(d, 2 * kRounding * static_cast<float>(screen.depth + 8)));
  hn::Store(hn::IfThenElse(real, hn::Sub(hn::Sub(start, along_mean), margin), hn::Set(d, kInfinity)), d,
            &screen.start[first]);
  hn::Store(scale, d, &screen.scale[first]);

  const int shift = first / kPanel % 2 == 0 ? 0 : 16;
  const Vector inverse = hn::Div(hn::Set(d, 1), scale);
  Vector digit_squares = hn::Zero(d);
  Vector error_squares = hn::Zero(d);
  const auto merge = [&](hn::Vec<Words> bits, uint32_t* words)
                         HWY_ATTR { store_words(hn::Or(load_words(words), hn::ShiftLeftSame(bits, shift)), words); };
  for (int64_t run = 0; run < screen.runs(); ++run) {
    auto total = hn::Zero(w);
    for (int64_t k = run * kScreenRun; k < std::min((run + 1) * kScreenRun, screen.depth); k += 2) {
      auto pair = hn::Zero(w);
      for (int term = 0; term < 2; ++term) {
        const Vector exact = hn::Mul(centred(k + term), inverse);
        const Vector rounded = hn::Round(exact);
        const Vector error = hn::Sub(exact, rounded);
        digit_squares = hn::MulAdd(rounded, rounded, digit_squares);
        error_squares = hn::MulAdd(error, error, error_squares);
        const auto digit = hn::ConvertTo(w, rounded);
        total = hn::Add(total, digit);
        pair = hn::Or(pair, hn::ShiftLeftSame(hn::And(digit, hn::Set(w, 0xFF)), 8 * term));
      }
      merge(pair, &screen.digits[(first / 32 * screen.depth + k) / 2 * kPanel + first % kPanel]);
    }
    merge(hn::And(hn::Mul(total, hn::Set(w, -kVectorOffset)), hn::Set(w, 0xFFFF)),
          &screen.offsets[(first / 32 * screen.runs() + run) * kPanel + first % kPanel]);
  }
  screen.digit_length = std::max(screen.digit_length, std::sqrt(largest_of(digit_squares)));
  screen.digit_error = std::max(screen.digit_error, std::sqrt(largest_of(error_squares)));
  // A sum, unlike a maximum, does not lose a NaN.
  const bool finite = std::isfinite(sum_of(hn::Add(length, hn::Abs(start))));
  screen.code_length = finite ? std::max(screen.code_length, std::sqrt(largest_of(length))) : kInfinity;
  screen.start_size = std::max(screen.start_size, largest_of(hn::Abs(start)));
}

void fill_screen(const Packed& packed, Screen& screen) {
  for (int64_t first = 0; first < packed.columns; first += kLanes) quantize_codes(packed, first, screen);
}

#else

void fill_screen(const Packed& /*packed*/, Screen& /*screen*/) {}

#endif

}  // namespace
}  // namespace HWY_NAMESPACE
}  // namespace kinetok::kernels
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kinetok::kernels {

HWY_EXPORT(fill_screen);

Screen make_screen(const float* codes, const Packed& packed) {
  // A smaller table is scored faster than a vector is quantized, and a larger one does not stay in the cache.
  const int64_t size = packed.depth * packed.columns;
  if (!can_screen() || packed.depth < 24 || packed.depth > 4096 || packed.columns < 64 || size < 1 << 14 ||
      size > 1 << 23)
    return {};
  Screen screen{(packed.depth + kPanel - 1) / kPanel * kPanel, (packed.columns + 63) / 64 * 64};
  screen.codes.resize(packed.columns * screen.depth);
  screen.mean.resize(screen.depth);
  for (int64_t code = 0; code < packed.columns; ++code, codes += packed.depth) {
    std::copy_n(codes, packed.depth, &screen.codes[code * screen.depth]);
    for (int64_t k = 0; k < packed.depth; ++k) screen.mean[k] += codes[k];
  }
  for (float& sum : screen.mean) sum /= static_cast<float>(packed.columns);
  screen.start.assign(screen.columns, std::numeric_limits<float>::infinity());
  screen.scale.resize(screen.columns);
  screen.digits.resize(screen.columns * screen.depth / 4);
  screen.offsets.resize(screen.columns * screen.runs() / 2);
  HWY_DYNAMIC_DISPATCH(fill_screen)(packed, screen);
  return screen.code_length > 1 / kScreenRange && screen.code_length < kScreenRange ? std::move(screen) : Screen{};
}

}  // namespace kinetok::kernels
#endif
