// The rows of the table of ops that probabilistic programs add: special functions, quantiles,
// rearrangements and linear algebra.

#include <cmath>

#include "dubito/scan.h"
#include "ops/families/noise.h"
#include "ops/internal.h"
#include "ops/laws/law_ops.h"
#include "ops/op_case.h"

namespace dubito {
namespace {

using namespace reference;  // NOLINT(google-build-using-namespace)
using Cases = std::vector<OpCase>;

/// Adds the case with every argument per row, with none, and with only the first or only the rest.
void add(Cases& cases, OpCase op) {
  const std::string name = op.name;
  for (int kind = 0; kind < (op.arguments.size() > 1 ? 4 : 2); ++kind) {
    for (Argument& argument : op.arguments) argument.per_row = (kind + kind / 2) % 2 == 0;
    op.arguments[0].per_row = kind % 2 == 0;
    op.name = name + "_" + std::to_string(kind);
    cases.push_back(op);
  }
}

/// By its recurrence and asymptotic series.
double plain_digamma(double x) {
  double shift = 0;
  while (x < 200) shift -= 1 / x++;
  return shift + std::log(x) - 1 / (2 * x) - 1 / (12 * x * x) + 1 / (120 * std::pow(x, 4));
}

/// By bisection on the series of the incomplete gamma function.
double plain_log_gamma_quantile(double a, double probability) {
  double log_x = -4;
  for (int halving = 0; halving < 58; ++halving) {
    const double x = std::exp(log_x);
    double term = std::exp(a * log_x - x) / std::tgamma(a + 1);
    double below = 0;
    for (int k = 1; term > 1e-18 * below; term *= x / (a + k++)) below += term;
    log_x += std::ldexp(below < probability ? 4 : -4, -halving);
  }
  return log_x;
}

double count_at(double probability, const std::function<double(int)>& mass) {
  int count = 0;
  while ((probability -= mass(count)) > 0) ++count;
  return count;
}

void add_functions(Cases& cases) {
  const auto unary = [&](const std::string& name, Value (*op)(const Value&),
                         double (*function)(double), double low = -2, double high = 2) {
    add(cases, {name,
                {{.shape = {5}, .low = low, .high = high}},
                [op](Values v) { return op(v[0]); },
                [function](Arrays a) { return map(a[0], function); }});
  };
  // clang-format off
  unary("expm1", expm1, std::expm1);
  unary("sin", sin, std::sin);
  unary("cos", cos, std::cos);
  unary("erf", erf, std::erf);
  unary("digamma", digamma, plain_digamma, 0.2);
  unary("logit", logit, [](double x) { return std::log(x / (1 - x)); }, 0.05, 0.95);
  unary("is_whole", [](const Value& x) { return is_whole(relu(x)); },
        [](double x) { return x < 0 ? 1.0 : 0.0; });
  // clang-format on
  add(cases, {"pow",
              {{.shape = {2, 3}, .low = 0.2}, {.shape = {3}}},
              [](Values v) { return pow(v[0], v[1]); },
              [](Arrays a) {
                return zip(a[0], a[1], [](double x, double y) { return std::pow(x, y); });
              }});
  add(cases, {"cube",
              {{.shape = {3}}},
              [](Values v) { return pow(v[0], 3); },
              [](Arrays a) { return map(a[0], [](double x) { return x * x * x; }); }});
}

void add_quantiles(Cases& cases) {
  const Argument probability{.shape = {2}, .low = 0.05, .high = 0.9};
  add(cases, {"log_gamma_quantile",
              {{.low = 0.5, .high = 6}, probability},
              [](Values v) { return log_gamma_quantile(v[0], v[1]); },
              [](Arrays a) { return zip(a[0], a[1], plain_log_gamma_quantile); }});
  const auto poisson = [](double rate, double u) {
    return count_at(
        u, [&](int k) { return std::exp(k * std::log(rate) - rate) / std::tgamma(k + 1); });
  };
  add(cases, {"poisson_quantile",
              {{.low = 0.1, .high = 60}, probability},
              [](Values v) { return poisson_quantile(v[0], v[1]); },
              [=](Arrays a) { return zip(a[0], a[1], poisson); }});
  const auto binomial = [](double log_odds, double u) {
    return count_at(u, [&](int k) {
      const double ways = std::tgamma(31) / std::tgamma(k + 1) / std::tgamma(31 - k);
      return ways * std::exp(k * log_odds) / std::pow(1 + std::exp(log_odds), 30);
    });
  };
  add(cases, {"binomial_quantile",
              {{.low = -4, .high = 4}, probability},
              [](Values v) { return binomial_quantile(30, v[0], v[1]); },
              [=](Arrays a) { return zip(a[0], a[1], binomial); }});
}

void add_laws(Cases& cases) {
  const Argument shape{.low = 0.5, .high = 6};
  const Argument point{.shape = {2}};
  // Beta(a, 1) has the distribution function x^a.
  add(cases, {"law_log_mass",
              {shape, point},
              [](Values v) {
                return LawOfValues{Law::logit_beta, {v[0], 1}}.log_mass(v[1], 1);
              },
              [](Arrays a) {
                return zip(a[0], a[1], [](double power, double t) {
                  return std::log(1 - std::pow(1 + std::exp(-t), -power));
                });
              }});
  add(cases, {"law_quantile",
              {shape, point},
              [](Values v) {
                return LawOfValues{Law::log_gamma, {v[0]}}.quantile(v[1]);
              },
              [](Arrays a) {
                return zip(a[0], a[1], [](double own, double t) {
                  return plain_log_gamma_quantile(own, 1 / (1 + std::exp(-t)));
                });
              }});
}

/// A case of one argument [2, 3, 4], whose result is given element by element.
void add_rearrangement(Cases& cases, const std::string& name, Value (*op)(const Value&),
                       const Shape& shape, double (*element)(const Array&, Index, Index, Index)) {
  add(cases, {name,
              {{.shape = {2, 3, 4}}},
              [=](Values v) { return op(v[0]); },
              [=](Arrays a) {
                return tabulate(shape,
                                [&](const Shape& p) { return element(a[0], p[0], p[1], p[2]); });
              }});
}

void add_rearrangements(Cases& cases) {
  // clang-format off
  add_rearrangement(cases, "transpose", transpose, {2, 4, 3},
      [](const Array& x, Index i, Index j, Index k) { return x.at({i, k, j}); });
  add_rearrangement(cases, "slice_last", [](const Value& x) { return slice(x, 1, 2); }, {2, 3, 2},
      [](const Array& x, Index i, Index j, Index k) { return x.at({i, j, k + 1}); });
  add_rearrangement(cases, "slice", [](const Value& x) { return slice(x, 2, 1, 1); }, {2, 1, 4},
      [](const Array& x, Index i, Index /*j*/, Index k) { return x.at({i, 2, k}); });
  add_rearrangement(cases, "broadcast_to",
      [](const Value& x) { return broadcast_to(slice(x, 0, 1, 1), {2, 5, 4}); }, {2, 5, 4},
      [](const Array& x, Index i, Index /*j*/, Index k) { return x.at({i, 0, k}); });
  add_rearrangement(cases, "diagonal", [](const Value& x) { return diagonal(slice(x, 0, 3)); },
      {2, 3, 1}, [](const Array& x, Index i, Index j, Index /*k*/) { return x.at({i, j, j}); });
  add_rearrangement(cases, "cumulative_sum", [](const Value& x) { return cumulative_sum(x, 1); },
      {2, 3, 4}, [](const Array& x, Index i, Index j, Index k) {
        double sum = 0;
        for (; j >= 0; --j) sum += x.at({i, j, k});
        return sum;
      });
  add_rearrangement(cases, "remaining_sum", remaining_sum, {2, 3, 4},
      [](const Array& x, Index i, Index j, Index k) {
        double sum = 0;
        for (; k < 4; ++k) sum += x.at({i, j, k});
        return sum;
      });
  add_rearrangement(cases, "sorted", sorted, {2, 3, 4},
      [](const Array& x, Index i, Index j, Index k) {
        std::vector line{x.at({i, j, 0}), x.at({i, j, 1}), x.at({i, j, 2}), x.at({i, j, 3})};
        std::ranges::sort(line);
        return line[k];
      });
  // clang-format on
  add(cases, {"concatenate",
              {{.shape = {2, 3}}, {.shape = {2, 1}}},
              [](Values v) {
                return concatenate({v[0], v[1], v[0]});
              },
              [](Arrays a) {
                return tabulate({2, 7}, [&](const Shape& p) {
                  return p[1] == 3 ? a[1].at(p) : a[0].at({p[0], p[1] % 4});
                });
              }});
  add(cases, {"stack",
              {{.shape = {3}}, {.shape = {3}}},
              [](Values v) { return stack(v); },
              [](Arrays a) {
                return tabulate({2, 3}, [&](const Shape& p) { return a[p[0]].at(p); });
              }});
}

constexpr Index side = 4;

/// An entry of the last matrix that `place` reaches, made dominant on its diagonal.
double entry(const Array& matrices, Shape place, Index row, Index column) {
  place.back() = row;
  place.push_back(column);
  return matrices.at(place) + (row == column ? 9 : 0);
}

/// Each by its recursive definition. `place` names a vector, and then its entry.
double factor_entry(const Array& matrices, const Shape& place, Index i, Index j) {
  if (j > i) return 0;
  double rest = (entry(matrices, place, i, j) + entry(matrices, place, j, i)) / 2;
  for (Index k = 0; k < j; ++k) {
    rest -= factor_entry(matrices, place, i, k) * factor_entry(matrices, place, j, k);
  }
  return i == j ? std::sqrt(rest) : rest / factor_entry(matrices, place, j, j);
}

double solution_entry(Arrays a, Shape place, bool transposed) {
  const Index i = place.back();
  double rest = a[1].at(place);
  for (Index k = transposed ? i + 1 : 0; k < (transposed ? side : i); ++k) {
    place.back() = k;
    rest -=
        entry(a[0], place, std::max(i, k), std::min(i, k)) * solution_entry(a, place, transposed);
  }
  return rest / entry(a[0], place, i, i);
}

void add_matrices(Cases& cases) {
  const auto dominant = [](const Value& x) { return x + 9 * identity_matrix(side); };
  add(cases, {"cholesky",
              {{.shape = {2, side, side}}},
              [=](Values v) { return cholesky(dominant(v[0])); },
              [](Arrays a) {
                return tabulate(a[0].shape, [&](const Shape& p) {
                  return factor_entry(a[0], {p[0], 0}, p[1], p[2]);
                });
              }});
  for (const bool transposed : {false, true}) {
    const auto solve = transposed ? solve_lower_transposed : solve_lower;
    for (const Shape& shape : {Shape{side, side}, Shape{2, side, side}}) {
      add(cases, {(transposed ? "solve_transposed_" : "solve_") + std::to_string(shape.size()),
                  {{.shape = shape}, {.shape = {3, 2, side}}},
                  [=](Values v) { return solve(dominant(v[0]), v[1]); },
                  [=](Arrays a) {
                    return tabulate(a[1].shape, [&](const Shape& p) {
                      return solution_entry(a, p, transposed);
                    });
                  }});
    }
  }
  add(cases, {"matrix_product",
              {{.shape = {3, 5}}, {.shape = {5, 2}}},
              [](Values v) { return matrix_product(v[0], v[1]); },
              [](Arrays a) { return product(a[0], a[1]); }});
  add(cases, {"matrix_product_by_heads",
              {{.shape = {2, 7, 5}}, {.shape = {2, 5, 9}}},
              [](Values v) { return matrix_product(v[0], v[1]); },
              [](Arrays a) {
                return tabulate({2, 7, 9}, [&](const Shape& p) {
                  double sum = 0;
                  for (Index k = 0; k < 5; ++k)
                    sum += a[0].at({p[0], p[1], k}) * a[1].at({p[0], k, p[2]});
                  return sum;
                });
              }});
}

/// s <- tanh(s w + x), which gives each state and then the last again.
void add_loops(Cases& cases) {
  add(cases,
      {"scan",
       {{.shape = {5}}, {}},
       [](Values v) {
         const auto [last, all] =
             scan([&](const Value& s, const Value& x) { return std::pair(tanh(s * v[1] + x), s); },
                  v[1], v[0]);
         return concatenate({all, flatten(last)});
       },
       [](Arrays a) {
         Array states({6});
         const double w = states.values[0] = a[1].values[0];
         for (Index t = 0; t < 5; ++t)
           states.values[t + 1] = std::tanh(states.values[t] * w + a[0].values[t]);
         return states;
       }});
}

}  // namespace

void add_maths(Cases& cases) {
  add_loops(cases);
  add_functions(cases);
  add_quantiles(cases);
  add_laws(cases);
  add_rearrangements(cases);
  add_matrices(cases);
}

}  // namespace dubito
