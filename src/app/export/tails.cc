// With the score w = |z| for a normal, or w^2 = nu log(1 + z^2 / nu) for Student's t, the tail is
// u exp(g(u) - w^2 / 2) for u = 3 / (3 + w), where g is smooth enough for a polynomial.

#include "app/export/tails.h"

#include <array>
#include <cmath>
#include <numbers>

#include "ops/special_functions.h"

namespace dubito::exported {
namespace {

constexpr std::size_t tail_terms = 18;
constexpr double score_knee = 3;

/// Beyond this score, g is taken to be constant.
double furthest_fitted(bool is_normal) { return is_normal ? 36 : 9; }

double exact_tail(double freedom, double z) {
  if (std::isinf(freedom)) return normal_cdf(-z);
  return beta_mass(freedom / 2, 0.5, freedom / (freedom + z * z), /*above=*/false) / 2;
}

/// Interpolates g at Chebyshev's points, by Newton's divided differences. The constant comes first.
std::array<double, tail_terms> tail_polynomial(double freedom) {
  const double least = score_knee / (score_knee + furthest_fitted(std::isinf(freedom)));
  std::array<double, tail_terms> places{};
  std::array<double, tail_terms> terms{};
  for (std::size_t k = 0; k < tail_terms; ++k) {
    const double angle = std::numbers::pi * static_cast<double>(k) / (tail_terms - 1);
    const double u = places[k] = 1 - (1 - least) * (1 - std::cos(angle)) / 2;
    const double w = score_knee / u - score_knee;
    const double z = std::isinf(freedom) ? w : std::sqrt(freedom * std::expm1(w * w / freedom));
    terms[k] = std::log(exact_tail(freedom, z) / u) + w * w / 2;
  }
  for (std::size_t order = 1; order < tail_terms; ++order) {
    for (std::size_t k = tail_terms - 1; k >= order; --k)
      terms[k] = (terms[k] - terms[k - 1]) / (places[k] - places[k - order]);
  }
  for (std::size_t order = tail_terms - 1; order-- > 0;) {
    for (std::size_t k = order; k + 1 < tail_terms; ++k) terms[k] -= places[order] * terms[k + 1];
  }
  return terms;
}

/// The z that has `tail` above it, which is at most a half.
double tail_point(double freedom, double tail) {
  double low = 0;
  double high = 1;
  while (exact_tail(freedom, high) > tail) high *= 2;
  for (int halving = 0; halving < 50; ++halving)
    (exact_tail(freedom, (low + high) / 2) > tail ? low : high) = (low + high) / 2;
  return high;
}

}  // namespace

StandardTails::StandardTails(Writer& writer, std::vector<double> freedoms)
    : writer_(&writer), is_normal_(freedoms.empty()), freedoms_(std::move(freedoms)) {
  if (is_normal_) freedoms_ = {unbounded};
  std::map<double, std::array<double, tail_terms>> polynomials;
  for (const double freedom : freedoms_) polynomials[freedom] = tail_polynomial(freedom);
  for (std::size_t k = tail_terms; k-- > 0;)
    coefficients_.push_back(for_each_draw([&](double freedom) { return polynomials[freedom][k]; }));
}

Wire StandardTails::for_each_draw(const std::function<double(double freedom)>& of) const {
  std::vector<double> values;
  values.reserve(freedoms_.size());
  for (const double freedom : freedoms_) values.push_back(of(freedom));
  return writer_->constant(Tensor({std::ssize(freedoms_), 1}, std::move(values)), Scalar::float64);
}

Wire StandardTails::squared_score(const Wire& z) const {
  if (is_normal_) return square(z);
  const Wire freedom = for_each_draw(std::identity());
  return freedom * log1p(square(z) / freedom);
}

Wire StandardTails::log_tail(const Wire& z) const {
  const Wire squared = squared_score(z);
  const Wire u = score_knee / (score_knee + minimum(sqrt(squared), furthest_fitted(is_normal_)));
  Wire g = coefficients_.front();
  for (const Wire& coefficient : std::span(coefficients_).subspan(1)) g = g * u + coefficient;
  return log(u) + g - 0.5 * squared;
}

Wire StandardTails::survival(const Wire& z) const {
  const Wire tail = exp(log_tail(z));
  return where(z > 0, tail, 1 - tail);
}

Wire StandardTails::log_survival(const Wire& z) const {
  const Wire logarithm = log_tail(z);
  return where(z > 0, logarithm, log(1 - exp(logarithm)));
}

Wire StandardTails::density(const Wire& z) const {
  const Wire log_peak = for_each_draw([](double nu) {
    if (nu > 1e7) return -std::log(2 * std::numbers::pi) / 2;
    return log_gamma((nu + 1) / 2) - log_gamma(nu / 2) - std::log(nu * std::numbers::pi) / 2;
  });
  return exp(log_peak - for_each_draw([](double nu) { return 0.5 + 0.5 / nu; }) * squared_score(z));
}

Wire StandardTails::variance() const {
  return for_each_draw([](double nu) { return nu > 2 ? 1 / (1 - 2 / nu) : unbounded; });
}

// Newton's method, between the least and greatest of the components' own quantiles. It bisects
// where a step would leave them, or is not half the last.
Wire StandardTails::mixture_quantile(const Wire& locations, const Wire& scales, const Wire& weights,
                                     Side side, double tail) const {
  constexpr Index most_steps = 200;
  const Wire centres = sign_of(side) * locations;  // Mirrored, so that the tail lies above.
  const Wire own =
      centres + scales * for_each_draw([&](double nu) { return tail_point(nu, tail); });
  const Wire least = reduce("ReduceMin", own, 0);
  const Wire greatest = reduce("ReduceMax", own, 0);
  const Wire narrowest = reduce("ReduceMin", scales, 0);
  const auto improve = [&](const Wire& /*number*/, const Wires& state) {
    const Wire& x = state[0];
    const Wire& last_step = state[3];
    const Wire z = (x - centres) / scales;
    const Wire excess = mean(weights * survival(z), 0) - tail;
    const Wire low = where(excess > 0, x, state[1]);
    const Wire high = where(excess > 0, state[2], x);
    const Wire newton = excess / mean(weights * density(z) / scales, 0);
    const Wire is_safe =
        (x + newton >= low) & (x + newton <= high) & (abs(newton) <= 0.5 * last_step);
    // A row that has arrived stays, so that it does not depend on the others.
    const Wire tolerance = 1e-7 * narrowest + 1e-15 * abs(x);
    const Wire step =
        where(last_step > tolerance, where(is_safe, newton, 0.5 * (low + high) - x), 0);
    return Wires{any(abs(step) > tolerance), x + step, low, high, abs(step)};
  };
  const Wires start{mean(weights * own, 0), least, greatest, 2 * (greatest - least)};
  return sign_of(side) * repeat(most_steps, start, improve)[0];
}

}  // namespace dubito::exported
