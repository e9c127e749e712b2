#pragma once

#include "bitstream/arithmetic.h"

namespace kinetok {

/// The models of the correction's coder: whether a band has any value; a sign, for three kinds of band; and whether a
/// magnitude exceeds 0, 1 or more, first for small values and then for those whose low bits are sent as they are.
constexpr int64_t kBandModel = 0;
constexpr int64_t kSignModels = 1;
constexpr int64_t kMagnitudeModels = 4;

/// The weights that they start from, which are part of the format. They are round numbers that say only that a
/// magnitude follows its expected size. The coder learns the rest anew in each file.
constexpr std::array<LogisticBit::Vector, 10> kCorrectionPriors{
    {{}, {}, {}, {}, {30000, 0, 60000}, {0, 0, 60000}, {0, 0, 60000}, {30000, 0, 60000}, {0, 0, 60000}, {0, 0, 60000}}};

}  // namespace kinetok
