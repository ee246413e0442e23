// Standard normal noise: Philox4x32-10 (Salmon et al. 2011), then the Box-Muller transform.
//
// The layout is the same for every vector width. Element i comes from word (i % 64) / 16 of the
// counter 16 * (i / 64) + i % 16. The counter's low and high halves are Philox's first two input
// words, and the other two are zero; the key's halves are in the same order. Output words 0 and 1
// are the radius and the angle of one pair of normals, and words 2 and 3 of another.

#if defined(DUBITO_KERNELS_NOISE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef DUBITO_KERNELS_NOISE_INL_H
#undef DUBITO_KERNELS_NOISE_INL_H
#else
#define DUBITO_KERNELS_NOISE_INL_H
#endif

#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dubito::kernels::HWY_NAMESPACE {

inline constexpr Index counters_per_block = 16;
inline constexpr int philox_words = 4;
inline constexpr int philox_rounds = 10;

/// Noise is made so many elements at a time: few enough that the processor overlaps the making of
/// one batch with the use of the last.
inline constexpr Index noise_batch = 128;

using Words = Vector<std::uint32_t>;

/// One 32-bit word in the low half of each lane, where a widening multiplication wants it. The high
/// halves hold rubbish.
using WideWords = Vector<std::uint64_t>;

struct RoundKeys {
  explicit RoundKeys(Key key) {
    auto low = static_cast<std::uint32_t>(key.bits());
    auto high = static_cast<std::uint32_t>(key.bits() >> 32U);
    for (auto& round : keys) {
      round = {low, high};
      low += 0x9E3779B9;
      high += 0xBB67AE85;
    }
  }

  std::array<std::array<std::uint64_t, 2>, philox_rounds> keys;
};

HWY_INLINE WideWords multiply_wide(WideWords words, std::uint32_t factor) {
  return hn::MulEven(hn::BitCast(Tag<std::uint32_t>(), words), splat(factor));
}

/// Philox of several vectors of counters side by side, which hides the multiplications' latency.
template <int count>
HWY_INLINE void philox(const RoundKeys& round_keys,
                       std::array<std::array<WideWords, philox_words>, count>& states) {
  DUBITO_UNROLL
  for (const auto& key : round_keys.keys) {
    DUBITO_UNROLL
    for (auto& state : states) {
      const WideWords first = multiply_wide(state[0], 0xD2511F53);
      const WideWords second = multiply_wide(state[2], 0xCD9E8D57);
      state[0] = hn::Xor3(hn::ShiftRight<32>(second), state[1], splat(key[0]));
      state[2] = hn::Xor3(hn::ShiftRight<32>(first), state[3], splat(key[1]));
      state[1] = second;
      state[3] = first;
    }
  }
}

/// The words of the even and the odd counters, back in order.
HWY_INLINE Words interleave(WideWords even, [[maybe_unused]] WideWords odd) {
  const Tag<std::uint32_t> tag;
#if HWY_TARGET == HWY_SCALAR
  return hn::BitCast(tag, even);
#else
  return hn::OddEven(hn::DupEven(hn::BitCast(tag, odd)), hn::BitCast(tag, even));
#endif
}

/// Coefficients go from the highest power down.
template <std::size_t count>
HWY_INLINE Vector<float> polynomial(Vector<float> x, const std::array<float, count>& coefficients) {
  Vector<float> result = splat(coefficients[0]);
  DUBITO_UNROLL
  for (std::size_t i = 1; i < count; ++i) result = hn::MulAdd(result, x, splat(coefficients[i]));
  return result;
}

/// sqrt(-2 log u), where u = ((word >> 1) | 1) / 2^31. It reaches 6.55.
HWY_INLINE Vector<float> radius(Words word) {
  const Tag<float> floats;
  const Tag<std::int32_t> integers;
  const auto odd = hn::BitCast(integers, hn::Or(hn::ShiftRight<1>(word), splat(1U)));

  // u = 2^exponent * (1 + fraction), with 1 + fraction between sqrt(1/2) and sqrt(2).
  constexpr auto lowest = std::bit_cast<std::int32_t>(0.70710678F);
  const auto bits =
      hn::Sub(hn::BitCast(integers, hn::ConvertTo(floats, odd)), splat(lowest + (31 << 23)));
  const auto exponent = hn::ConvertTo(floats, hn::ShiftRight<23>(bits));
  const auto mantissa = hn::Add(hn::And(bits, splat(0x7FFFFF)), splat(lowest));
  const auto fraction = hn::Sub(hn::BitCast(floats, mantissa), splat(1.0F));

  // A Chebyshev fit of -2 log(1 + f) / f.
  constexpr std::array fit{0.197907015F, -0.322524958F, 0.345564121F, -0.398266958F,
                           0.499378139F, -0.666692120F, 1.00000750F,  -1.99999994F};
  return hn::Sqrt(hn::MulAdd(polynomial(fraction, fit), fraction,
                             hn::Mul(exponent, splat(-2 * std::numbers::ln2_v<float>))));
}

/// Stores r cos(a) and r sin(a), where a = pi * (the signed word) / 2^32 covers the right half of
/// the circle. The word's lowest bit mirrors the point onto the left half.
HWY_INLINE void box_muller(Words radius_word, Words angle_word, float* first, float* second) {
  // Chebyshev fits in t^2 of cos(pi t / 2) and sin(pi t / 2) / t, for t from -1 to 1.
  constexpr std::array cosine_fit{0.000858134467F, -0.0208105152F, 0.253650674F, -1.23369820F,
                                  0.999999953F};
  constexpr std::array sine_fit{0.000151671704F, -0.00467414384F, 0.0796899183F, -0.645963760F,
                                1.57079632F};
  const Tag<float> floats;
  const auto t =
      hn::Mul(hn::ConvertTo(floats, hn::BitCast(Tag<std::int32_t>(), angle_word)), splat(0x1p-31F));
  const auto square = hn::Mul(t, t);
  const auto mirror = hn::BitCast(floats, hn::ShiftLeft<31>(angle_word));
  const auto length = radius(radius_word);
  store(hn::Mul(length, hn::Xor(polynomial(square, cosine_fit), mirror)), first);
  store(hn::Mul(length, hn::Mul(polynomial(square, sine_fit), t)), second);
}

/// Writes the noise_batch elements from `first`, which is a multiple of that.
HWY_NOINLINE inline void make_noise(const RoundKeys& keys, Index first, float* out) {
  constexpr int halves = width<float> / width<std::uint64_t>;  // 1 on the one-lane target.
  constexpr int together = is_avx512 ? 2 : 1;
  const WideWords lanes = hn::Iota(Tag<std::uint64_t>(), 0);
  const WideWords steps = halves == 2 ? hn::Add(lanes, lanes) : lanes;
  for (Index start = 0; start < noise_batch / philox_words; start += together * width<float>) {
    std::array<std::array<WideWords, philox_words>, std::size_t{together} * halves> states;
    DUBITO_UNROLL
    for (int i = 0; i < together * halves; ++i) {
      const Index base = first / philox_words + start + i / halves * width<float> + i % halves;
      const WideWords counter = hn::Add(splat(static_cast<std::uint64_t>(base)), steps);
      const WideWords zero = zeros<std::uint64_t>();
      states[i] = {counter, hn::ShiftRight<32>(counter), zero, zero};
    }
    philox<together * halves>(keys, states);
    DUBITO_UNROLL
    for (Index i = 0; i < together; ++i) {
      const auto& even = states[i * halves];
      const auto& odd = states[i * halves + halves - 1];
      const Index counter = start + i * width<float>;
      const Index lane = counter % counters_per_block;
      float* to = out + (counter - lane) * philox_words + lane;
      DUBITO_UNROLL
      for (int word = 0; word < philox_words; word += 2) {
        box_muller(interleave(even[word], odd[word]), interleave(even[word + 1], odd[word + 1]),
                   to + word * counters_per_block, to + (word + 1) * counters_per_block);
      }
    }
  }
}

}  // namespace dubito::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
