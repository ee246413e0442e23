#include "algorithms/schedule.h"

#include <algorithm>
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

Index Schedule::sampling_steps_before(Index step) const {
  if (kind != Kind::cosine) return step;
  const Index half = cycle / 2;
  return step / cycle * half + std::max<Index>(0, step % cycle - (cycle - half));
}

Index Schedule::sampling_step(Index n) const {
  if (kind != Kind::cosine) return n;
  const Index half = cycle / 2;
  return n / half * cycle + (cycle - half) + n % half;
}

}  // namespace dubito
