#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

/// Binary arithmetic coding, in integers only, so that every machine reads what any other wrote. The two coders have
/// one interface, and a format is written once for both: `code` takes a bit to write, or ignores it and reads one.
namespace kinetok {

/// Probabilities are that of a 1, out of this.
constexpr int32_t kCertain = 1 << 16;
/// No probability is nearer to 0 or 1 than this, so a byte holds a bounded number of bits.
constexpr int32_t kLeastProbability = 32;
constexpr int64_t kMostBitsInAByte = int64_t{6} * kCertain / kLeastProbability;

class BitEncoder {
 public:
  static constexpr bool kWrites = true;

  bool code(bool bit, int32_t probability);
  std::string finish();

 private:
  uint32_t low_ = 0;
  uint32_t high_ = ~0U;
  std::string bytes_;
};

class BitDecoder {
 public:
  static constexpr bool kWrites = false;

  explicit BitDecoder(std::string_view bytes);

  /// Throws when the bytes run out.
  bool code(bool ignored, int32_t probability);

 private:
  void shift_in();

  std::string_view bytes_;
  size_t position_ = 0;
  uint32_t low_ = 0;
  uint32_t high_ = ~0U;
  uint32_t value_ = 0;
};

/// A probability that follows the bits that it has coded: as their mean at first, then as a moving average.
class AdaptiveBit {
 public:
  /// It starts as if it had seen `confidence` bits.
  explicit AdaptiveBit(int32_t probability = kCertain / 2, int32_t confidence = 2)
      : probability_(probability << 8), seen_(confidence) {}

  template <class Coder>
  bool code(Coder& coder, bool bit) {
    bit = coder.code(bit, probability_ >> 8);
    seen_ += seen_ < kMemory ? 1 : 0;
    probability_ += (static_cast<int32_t>(bit) * (kCertain << 8) - probability_) / seen_;
    return bit;
  }

 private:
  static constexpr int32_t kMemory = 512;

  int32_t probability_;
  int32_t seen_;
};

/// Logistic regression on a few inputs, which learns as it codes. Inputs have 8 bits of fraction, and weights 16.
class LogisticBit {
 public:
  static constexpr size_t kInputs = 12;
  using Vector = std::array<int32_t, kInputs>;

  explicit LogisticBit(const Vector& weights) : weights_(weights) {}

  template <class Coder>
  bool code(Coder& coder, bool bit, const Vector& inputs) {
    const int32_t predicted = probability(inputs);
    bit = coder.code(bit, predicted);
    learn(inputs, (bit ? kCertain : 0) - predicted);
    return bit;
  }

 private:
  int32_t probability(const Vector& inputs) const;
  void learn(const Vector& inputs, int32_t error);

  Vector weights_;
};

/// `count` bits of `value` with even probabilities, the highest first.
template <class Coder>
uint64_t code_plain(Coder& coder, uint64_t value, int count) {
  uint64_t result = 0;
  while (count-- > 0) result = result << 1 | (coder.code((value >> count & 1) != 0, kCertain / 2) ? 1 : 0);
  return result;
}

/// An exponential Golomb code for a value below 2^`most_bits` - 1.
template <class Coder>
uint64_t code_golomb(Coder& coder, uint64_t value, int most_bits) {
  int bits = 0;
  while (bits + 1 < most_bits && coder.code((value + 1) >> (bits + 1) != 0, kCertain / 2)) ++bits;
  return (uint64_t{1} << bits) + code_plain(coder, value + 1, bits) - 1;
}

}  // namespace kinetok
