#pragma once

#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>

namespace dubito {

/// Where `mass`, which falls from `inner` to `outer`, equals `tail`.
template <class Mass>
double solve_tail(const Mass& mass, double tail, double inner, double outer, double tolerance) {
  namespace policies = boost::math::policies;
  using NoThrow = policies::policy<policies::domain_error<policies::ignore_error>,
                                   policies::evaluation_error<policies::ignore_error>>;

  // The fourth root straightens a tail, so the solver's interpolation needs fewer steps.
  const auto straightened = [](double probability) { return std::sqrt(std::sqrt(probability)); };
  const auto excess = [&](double x) { return straightened(mass(x)) - straightened(tail); };
  const double at_inner = excess(inner);
  const double at_outer = excess(outer);
  // Rounding can close the bracket, and overflow can open it.
  if (at_inner <= 0) return inner;
  if (at_outer >= 0 || std::isinf(outer)) return outer;

  const auto close_enough = [tolerance](double a, double b) {
    return std::abs(b - a) <= tolerance + 1e-15 * std::abs(a);
  };
  std::uintmax_t iterations = 500;
  const auto [a, b] = boost::math::tools::toms748_solve(excess, inner, outer, at_inner, at_outer,
                                                        close_enough, iterations, NoThrow());
  return a + (b - a) / 2;
}

}  // namespace dubito
