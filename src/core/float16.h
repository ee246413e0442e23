#pragma once

#include <cmath>
#include <cstdint>

namespace dubito {

/// IEEE binary16: a sign, 5 bits of exponent and 10 of fraction.
inline double from_float16(std::uint64_t bits) {
  const auto exponent = static_cast<int>(bits >> 10U & 31U);
  const auto fraction = static_cast<double>(bits & 1023U);
  double size = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
  return (bits & 0x8000U) != 0 ? -size : size;
}

}  // namespace dubito
