#include <cmath>
#include <numbers>

#include "core/key.h"
#include "dubito/sampler.h"

namespace dubito {

Random::result_type Random::operator()() { return Key(seed_).with(used_++).bits(); }

double Random::uniform() { return (static_cast<double>((*this)() >> 12U) + 0.5) * 0x1p-52; }

// Box and Muller 1958.
double Random::normal() {
  const double radius = std::sqrt(-2 * std::log(uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

}  // namespace dubito
