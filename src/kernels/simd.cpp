// Highway compiles this file once for each instruction set, and chooses one at run time.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kinetok::kernels {  // NOLINT(modernize-concat-nested-namespaces): the inner name is a macro
namespace HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_NATIVE_FMA

using Floats = hn::CappedTag<float, kPanel>;
using Ints = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;

constexpr int64_t kLanes = hn::MaxLanes(Floats());
// A tile's sums, one row of weights and one input must fit in the registers: 16 of them with AVX2, else 32.
constexpr int kTileRows = 6;
constexpr int kTileVectors = HWY_TARGET == HWY_AVX2 ? 2 : 4;
// A single row needs more independent sums than a tile's row, to hide the latency of FMA.
constexpr int kLoneRowVectors = 8;
// The rows that pass over one group of columns while it is in the first-level cache.
constexpr int64_t kBlockRows = 48;

/// Computes the sums for kRows rows and kVectors vectors of columns, and hands them to `sink`.
template <int kRows, int kVectors, class Sink>
HWY_INLINE void tile(const Rows& rows, int64_t row, const Packed& packed, int64_t column, Sink& sink) {
  const Floats d;
  Vector sums[kRows][kVectors];
  const float* weights[kVectors];
#pragma GCC unroll 8
  for (int v = 0; v < kVectors; ++v) {
    weights[v] = packed.weights.data() + packed.index(0, column + v * kLanes);
#pragma GCC unroll 8
    for (int r = 0; r < kRows; ++r) sums[r][v] = hn::Load(d, packed.start.data() + column + v * kLanes);
  }
  const int64_t run = rows.taps == 1 ? packed.depth : packed.depth / rows.taps;
  for (int64_t tap = 0, at = 0; tap < rows.taps; ++tap) {
    const float* terms = rows.data + row * rows.row_step + tap * rows.tap_step;
    for (const float* const end = terms + run; terms != end; ++terms, at += kPanel) {
      Vector w[kVectors];
#pragma GCC unroll 8
      for (int v = 0; v < kVectors; ++v) w[v] = hn::Load(d, weights[v] + at);
#pragma GCC unroll 8
      for (int r = 0; r < kRows; ++r) {
        const Vector x = hn::Set(d, terms[r * rows.row_step]);
#pragma GCC unroll 8
        for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::MulAdd(x, w[v], sums[r][v]);
      }
    }
  }
#pragma GCC unroll 8
  for (int r = 0; r < kRows; ++r) sink.template take<kVectors>(row + r, column, sums[r]);
}

/// Covers rows [row, end) and `columns`: with the widest tiles first, then with narrower ones.
template <int kRows, int kVectors, class Sink>
HWY_NOINLINE void sweep(const Rows& rows, int64_t row, int64_t end, const Packed& packed, Columns columns, Sink& sink) {
  int64_t column = columns.first;
  for (; column + (kVectors - 1) * kLanes < columns.end; column += kVectors * kLanes) {
    for (int64_t r = row; r < end; r += kRows) tile<kRows, kVectors>(rows, r, packed, column, sink);
  }
  constexpr int kNarrower = kVectors > kTileVectors ? kTileVectors : kVectors - 1;
  if constexpr (kNarrower > 0) sweep<kRows, kNarrower>(rows, row, end, packed, {column, columns.end}, sink);
}

/// Hands `sink` every sum of up to kBlockRows rows. Each row's columns arrive in rising order.
template <class Sink>
void block(const Rows& rows, const Packed& packed, Columns columns, Sink& sink) {
  const int64_t tiled = rows.count / kTileRows * kTileRows;
  const int64_t paired = rows.count / 2 * 2;
  if (tiled > 0) sweep<kTileRows, kTileVectors>(rows, 0, tiled, packed, columns, sink);
  if (paired > tiled) sweep<2, kTileVectors>(rows, tiled, paired, packed, columns, sink);
  if (rows.count > paired) sweep<1, kLoneRowVectors>(rows, paired, rows.count, packed, columns, sink);
}

struct ActivateAndStore {
  float* out;
  int64_t columns;
  float negative_slope;

  template <int kVectors>
  HWY_INLINE void take(int64_t row, int64_t column, const Vector* sums) const {
    const Floats d;
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v, column += kLanes) {
      const Vector scaled = hn::Mul(sums[v], hn::Set(d, negative_slope));
      const Vector value = hn::IfThenElse(hn::Lt(sums[v], hn::Zero(d)), scaled, sums[v]);
      if (v + 1 < kVectors || column + kLanes <= columns) {
        hn::StoreU(value, d, out + row * columns + column);
      } else {
        HWY_ALIGN float lanes[kLanes];
        hn::Store(value, d, lanes);
        std::copy_n(lanes, columns - column, out + row * columns + column);
      }
    }
  }
};

/// Keeps, for each row and lane, the lowest score so far and the first column of the SIMD vector that held it.
struct KeepLeast {
  HWY_ALIGN float scores[kBlockRows][kLanes];
  HWY_ALIGN int32_t columns[kBlockRows][kLanes];

  void clear(int64_t rows) {
    for (int64_t row = 0; row < rows; ++row) {
      hn::Store(hn::Set(Floats(), std::numeric_limits<float>::infinity()), Floats(), scores[row]);
      hn::Store(hn::Zero(Ints()), Ints(), columns[row]);
    }
  }

  template <int kVectors>
  HWY_INLINE void take(int64_t row, int64_t column, const Vector* sums) {
    Vector least = hn::Load(Floats(), scores[row]);
    auto where = hn::Load(Ints(), columns[row]);
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v, column += kLanes) {
      const auto better = hn::Lt(sums[v], least);
      least = hn::IfThenElse(better, sums[v], least);
      where = hn::IfThenElse(hn::RebindMask(Ints(), better), hn::Set(Ints(), static_cast<int32_t>(column)), where);
    }
    hn::Store(least, Floats(), scores[row]);
    hn::Store(where, Ints(), columns[row]);
  }

  int32_t winner(int64_t row) const {
    const Vector least = hn::Load(Floats(), scores[row]);
    const auto tied = hn::RebindMask(Ints(), hn::Eq(least, hn::MinOfLanes(Floats(), least)));
    const auto ids = hn::Add(hn::Load(Ints(), columns[row]), hn::Iota(Ints(), 0));
    const auto none = hn::Set(Ints(), std::numeric_limits<int32_t>::max());
    return hn::GetLane(hn::MinOfLanes(Ints(), hn::IfThenElse(tied, ids, none)));
  }
};

void convolve_rows(const Rows& rows, const Packed& filter, float negative_slope, float* out, Columns columns) {
  for (int64_t first = 0; first < rows.count; first += kBlockRows) {
    Rows part = rows;
    part.data += first * rows.row_step;
    part.count = std::min(kBlockRows, rows.count - first);
    ActivateAndStore sink{out + first * filter.columns, filter.columns, negative_slope};
    block(part, filter, {columns.first, std::min(columns.end, filter.columns)}, sink);
  }
}

void search_rows(const float* vectors, int64_t count, const Packed& codebook, int32_t* ids) {
  KeepLeast sink;  // NOLINT(*-member-init): cleared for each block
  for (int64_t first = 0; first < count; first += kBlockRows) {
    const Rows part{vectors + first * codebook.depth, std::min(kBlockRows, count - first), codebook.depth};
    sink.clear(part.count);
    block(part, codebook, {0, codebook.columns}, sink);
    for (int64_t row = 0; row < part.count; ++row) ids[first + row] = sink.winner(row);
  }
}

#else  // Highway's MulAdd rounds twice on this target, as on WebAssembly, which would change tokens.

using Doubles = hn::CappedTag<double, 2>;
constexpr int64_t kLanes = hn::MaxLanes(Doubles());
constexpr int64_t kPanelVectors = kPanel / kLanes;

/// The sums of one row for the panel of columns from `first` on, as fused multiply-adds give them.
///
/// The product of two floats is exact in double precision. Rounding the double sum to a float's 24 bits then gives the
/// fused result, unless the sum lies exactly halfway between two floats. Such a term is done again by `std::fma`.
std::array<float, kPanel> panel_sums(const Rows& row, const Packed& packed, int64_t first) {
  const Doubles d;
  const hn::Rebind<float, Doubles> floats;
  const hn::RebindToUnsigned<Doubles> bits;
  const auto half = hn::Set(bits, uint64_t{1} << 28);
  const auto kept = hn::Set(bits, ~uint64_t{0} << 29);
  std::array<float, kPanel> result{};
  std::array<hn::Vec<Doubles>, kPanelVectors> sums{};
  const auto load = [&](const float* values) HWY_ATTR {
    for (int64_t v = 0; v < kPanelVectors; ++v) sums[v] = hn::PromoteTo(d, hn::LoadU(floats, values + v * kLanes));
  };
  const auto store = [&]() HWY_ATTR {
    for (int64_t v = 0; v < kPanelVectors; ++v) hn::StoreU(hn::DemoteTo(floats, sums[v]), floats, &result[v * kLanes]);
  };
  load(&packed.start[first]);
  const float* weights = packed.weights.data() + packed.index(0, first);
  const int64_t run = packed.depth / row.taps;
  for (int64_t tap = 0; tap < row.taps; ++tap) {
    const float* terms = row.data + tap * row.tap_step;
    for (const float* const end = terms + run; terms != end; ++terms, weights += kPanel) {
      const auto term = hn::Set(d, *terms);
      std::array<hn::Vec<Doubles>, kPanelVectors> next{};
      auto halfway = hn::FirstN(d, 0);
#pragma GCC unroll 16
      for (int64_t v = 0; v < kPanelVectors; ++v) {
        const auto sum = hn::Add(sums[v], hn::Mul(term, hn::PromoteTo(d, hn::LoadU(floats, weights + v * kLanes))));
        const auto raised = hn::Add(hn::BitCast(bits, sum), half);
        next[v] = hn::BitCast(d, hn::And(raised, kept));
        halfway = hn::Or(halfway, hn::Eq(next[v], hn::BitCast(d, raised)));
      }
      if (HWY_LIKELY(hn::AllFalse(d, halfway))) {
        sums = next;
        continue;
      }
      store();
      for (int64_t column = 0; column < kPanel; ++column)
        result[column] = std::fma(*terms, weights[column], result[column]);
      load(result.data());
    }
  }
  store();
  return result;
}

/// Rounding to 24 bits ignores the limits of a float's exponent. With weights between 1e-15 and 1e15, terms that pass
/// this test keep every sum within those limits.
bool has_ordinary_terms(const Rows& row, int64_t depth) {
  bool ordinary = true;
  for (int64_t tap = 0, run = depth / row.taps; tap < row.taps; ++tap) {
    const float* terms = row.data + tap * row.tap_step;
    for (int64_t k = 0; k < run; ++k)
      ordinary = ordinary && (terms[k] == 0 || (std::abs(terms[k]) > 1e-15F && std::abs(terms[k]) < 1e15F));
  }
  return ordinary;
}

void convolve_rows(const Rows& rows, const Packed& filter, float negative_slope, float* out, Columns columns) {
  for (int64_t row = 0; row < rows.count; ++row, out += filter.columns) {
    const Rows own{rows.data + row * rows.row_step, 1, rows.row_step, rows.taps, rows.tap_step};
    if (!has_ordinary_terms(own, filter.depth)) {
      convolve_plain(own, filter, negative_slope, out, columns);
      continue;
    }
    for (int64_t first = columns.first; first < std::min(columns.end, filter.columns); first += kPanel) {
      const std::array<float, kPanel> sums = panel_sums(own, filter, first);
      for (int64_t i = 0; i < std::min(kPanel, filter.columns - first); ++i)
        out[first + i] = sums[i] < 0 ? sums[i] * negative_slope : sums[i];
    }
  }
}

void search_rows(const float* vectors, int64_t count, const Packed& codebook, int32_t* ids) {
  for (int64_t row = 0; row < count; ++row, vectors += codebook.depth) {
    const Rows own{vectors, 1, codebook.depth};
    if (!has_ordinary_terms(own, codebook.depth)) {
      nearest_codes_plain(vectors, 1, codebook, ids + row);
      continue;
    }
    float least = std::numeric_limits<float>::infinity();
    ids[row] = 0;
    for (int64_t first = 0; first < codebook.columns; first += kPanel) {
      const std::array<float, kPanel> scores = panel_sums(own, codebook, first);
      for (int64_t i = 0; i < kPanel; ++i) {
        if (scores[i] >= least || std::isnan(scores[i])) continue;
        least = scores[i];
        ids[row] = static_cast<int32_t>(first + i);
      }
    }
  }
}

#endif

}  // namespace
}  // namespace HWY_NAMESPACE
}  // namespace kinetok::kernels
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kinetok::kernels {

HWY_EXPORT(convolve_rows);
HWY_EXPORT(search_rows);

void convolve(const Rows& rows, const Packed& filter, float negative_slope, float* out, Columns columns) {
  HWY_DYNAMIC_DISPATCH(convolve_rows)(rows, filter, negative_slope, out, columns);
}

void nearest_codes(const float* vectors, int64_t count, const Packed& codebook, int32_t* ids) {
  HWY_DYNAMIC_DISPATCH(search_rows)(vectors, count, codebook, ids);
}

}  // namespace kinetok::kernels
#endif
