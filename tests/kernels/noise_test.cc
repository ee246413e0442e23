#include <Random123/philox.h>

#include <numbers>

#include "kernels/harness.h"

namespace dubito::kernels {
namespace {

template <class T>
Numbers noise(const Table<T>& kernels, Key key, Index count) {
  Array<T> out(count, 1);
  kernels.normal(key, out.data(), count);
  return out.numbers();
}

/// Element i as noise-inl.h defines it, from Random123's Philox and the standard library's maths.
double defined_noise(Key key, std::uint32_t i) {
  const r123::Philox4x32::key_type halves{
      {static_cast<std::uint32_t>(key.bits()), static_cast<std::uint32_t>(key.bits() >> 32U)}};
  const auto words = r123::Philox4x32_R<10>()({{i / 64 * 16 + i % 16, 0, 0, 0}}, halves);
  const std::size_t word = i % 64 / 16;
  const std::uint32_t radius_word = words[word / 2 * 2];
  const std::uint32_t angle_word = words[word / 2 * 2 + 1];
  const float u = static_cast<float>((radius_word >> 1U) | 1U) * 0x1p-31F;
  const double radius = std::sqrt(-2 * std::log(double{u}));
  const double angle = std::numbers::pi * static_cast<std::int32_t>(angle_word) * 0x1p-32;
  if (word % 2 == 1) return radius * std::sin(angle);
  return radius * std::cos(angle) * (angle_word % 2 == 0 ? 1 : -1);
}

TEST(Noise, IsBoxMullerOfRandom123sPhilox) {
  for (const Key key : {Key(0), Key(7).with("noise")}) {
    Numbers expected(20'001);
    for (std::uint32_t i = 0; i < expected.size(); ++i) expected[i] = defined_noise(key, i);
    for_each_table([&](const auto& kernels) {
      EXPECT_TRUE(agree(noise(kernels, key, std::ssize(expected)), expected, 0, 2e-6));
    });
  }
}

TEST(Noise, DoesNotDependOnTheCountOrThePrecision) {
  for_each_table([](const auto& kernels) {
    const Numbers all = noise(table<float>(), Key(1), 300);
    for (const Index count : {0, 1, 15, 17, 64, 127, 128, 129, 300}) {
      EXPECT_TRUE(agree(noise(kernels, Key(1), count), {all.begin(), all.begin() + count}));
    }
  });
}

TEST(Noise, HasTheSameBitsOnBothKindsOfAvx) {
  Numbers first;
  for_each_table([&](const auto& kernels) {
    // The portable target may round its multiplications and additions separately.
    if (instruction_set() == "portable") return;
    if (first.empty()) first = noise(kernels, Key(2), 5000);
    EXPECT_TRUE(agree(noise(kernels, Key(2), 5000), first));
  });
}

/// Expects the mean of term(i) within 4 standard errors.
template <class Term>
void expect_mean(Index count, double mean, double variance, const Term& term) {
  double sum = 0;
  for (Index i = 0; i < count; ++i) sum += term(i);
  const auto size = static_cast<double>(count);
  EXPECT_NEAR(sum / size, mean, 4 * std::sqrt(variance / size));
}

TEST(Noise, HasNormalMomentsAndTails) {
  constexpr Index count = 1 << 22;
  const Numbers z = noise(table<float>(), Key(3), count);
  expect_mean(count, 0, 1, [&](Index i) { return z[i]; });
  expect_mean(count, 1, 2, [&](Index i) { return z[i] * z[i]; });
  expect_mean(count, 0, 15, [&](Index i) { return z[i] * z[i] * z[i]; });
  expect_mean(count, 3, 96, [&](Index i) { return z[i] * z[i] * z[i] * z[i]; });
  for (const double limit : {0.01, 1.0, 2.0, 3.0, 4.0}) {
    const double share = std::erfc(limit / std::numbers::sqrt2) / 2;
    expect_mean(count, share, share * (1 - share), [&](Index i) { return z[i] > limit ? 1 : 0; });
    expect_mean(count, share, share * (1 - share), [&](Index i) { return z[i] < -limit ? 1 : 0; });
  }
}

TEST(Noise, IsUncorrelatedAcrossElementsAndKeys) {
  constexpr Index count = 1 << 19;
  const Numbers z = noise(table<float>(), Key(4).with(0), count + 128);
  const Numbers next = noise(table<float>(), Key(4).with(1), count);
  expect_mean(count, 0, 1, [&](Index i) { return z[i] * next[i]; });
  for (const Index lag : {1, 8, 16, 32, 64, 128}) {
    expect_mean(count, 0, 1, [&](Index i) { return z[i] * z[i + lag]; });
    expect_mean(count, 0, 4,
                [&](Index i) { return (z[i] * z[i] - 1) * (z[i + lag] * z[i + lag] - 1); });
  }
}

}  // namespace
}  // namespace dubito::kernels
