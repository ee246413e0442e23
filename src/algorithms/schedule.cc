#include "algorithms/schedule.h"

#include <cmath>
#include <numbers>

namespace dubito {

double Schedule::at(Index step) const {
  if (kind == Kind::constant) return 1;
  if (kind == Kind::polynomial) return std::pow(static_cast<double>(1 + step), -0.55);
  const double phase = static_cast<double>(step % cycle) / static_cast<double>(cycle);
  return (1 + std::cos(std::numbers::pi * phase)) / 2;
}

bool Schedule::explores(Index step) const {
  return kind == Kind::cosine && 2 * (step % cycle) < cycle;
}

}  // namespace dubito
