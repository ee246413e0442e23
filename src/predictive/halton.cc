#include "predictive/halton.h"

#include <numeric>
#include <utility>

#include "core/key.h"

namespace dubito {
namespace {

bool is_prime(Index number) {
  for (Index factor = 2; factor * factor <= number; ++factor) {
    if (number % factor == 0) return false;
  }
  return true;
}

std::vector<Index> shuffled_digits(Index base, Key key) {
  std::vector<Index> digits(base);
  std::iota(digits.begin(), digits.end(), 0);
  for (Index i = 1; i < base; ++i) std::swap(digits[i], digits[key.with(i).bits() % (i + 1)]);
  return digits;
}

}  // namespace

std::vector<double> Halton::next_coordinate() {
  while (!is_prime(++base_)) continue;
  std::vector<double> values(points_);
  Index place = 1;
  for (; place < points_; place *= base_) {
    const std::vector<Index> digits = shuffled_digits(base_, Key(base_).with(place));
    for (Index i = 0; i < points_; ++i) {
      values[i] += static_cast<double>(digits[i / place % base_]) / (place * base_);
    }
  }
  for (double& value : values) value += 0.5 / place;
  return values;
}

}  // namespace dubito
