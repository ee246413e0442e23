#pragma once

#include <gmock/gmock.h>

#include <cmath>

#include "dubito/criticism.h"
#include "dubito/inference.h"
#include "dubito/ops.h"
#include "inference/problems.h"
#include "support/scratch_folder.h"

/// Posteriors that are known exactly, and checks against them.
namespace dubito {

struct Moments {
  double mean = 0;
  double std = 0;
};

/// The mean to within `tolerance` standard deviations, and the standard deviation to that share.
inline void expect_moments(const Summary& summary, const std::string& name, const Moments& exact,
                           double tolerance = 0.1) {
  EXPECT_NEAR(summary.at(name).mean, exact.mean, tolerance * exact.std) << name;
  EXPECT_NEAR(summary.at(name).std, exact.std, tolerance * exact.std) << name;
}

inline double correlation(const std::vector<double>& a, const std::vector<double>& b) {
  const auto covariance = [](const std::vector<double>& x, const std::vector<double>& y) {
    const auto n = static_cast<double>(x.size());
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0) / n -
           std::reduce(x.begin(), x.end()) * std::reduce(y.begin(), y.end()) / (n * n);
  };
  return covariance(a, b) / std::sqrt(covariance(a, a) * covariance(b, b));
}

inline std::string bytes_of(const Posterior& posterior) {
  const ScratchFolder folder;
  posterior.save(folder / "m.dubito");
  return folder.read("m.dubito");
}

/// y ~ Normal(a + b x, 1) under standard normal priors. The inputs are not centred, so a and b are
/// correlated (about -0.8), and a block that ignored the other would be far off.
struct Line : Task {
  static constexpr Index rows = 40;

  // The posterior's precision, and that times its mean.
  double aa = 1 + rows;
  double ab = 0;
  double bb = 1;
  double a_shift = 0;
  double b_shift = 0;

  Line() {
    const std::vector<double> x = uniform_numbers(Key(1), rows, 0, 2);
    std::vector<double> y = normal_numbers(Key(2), rows);
    for (Index i = 0; i < rows; ++i) {
      y[i] += 1 - 2 * x[i];
      ab += x[i], bb += x[i] * x[i], a_shift += y[i], b_shift += x[i] * y[i];
    }
    data = {{"x", vector_of(x)}, {"y", vector_of(y)}};
    const Value intercept = model.random("a", Normal(0, 1));
    const Value slope = model.random("b", Normal(0, 1));
    model.random("y", Normal(intercept + slope * model.input("x"), 1));
  }

  [[nodiscard]] double determinant() const { return aa * bb - ab * ab; }
  [[nodiscard]] Moments a() const {
    return {(bb * a_shift - ab * b_shift) / determinant(), std::sqrt(bb / determinant())};
  }
  [[nodiscard]] Moments b() const {
    return {(aa * b_shift - ab * a_shift) / determinant(), std::sqrt(aa / determinant())};
  }
  [[nodiscard]] Moments a_given(double slope) const {
    return {(a_shift - ab * slope) / aa, 1 / std::sqrt(aa)};
  }

  void expect_exact(const Posterior& posterior) const {
    const Summary summary = summarise(posterior);
    expect_moments(summary, "a", a());
    expect_moments(summary, "b", b());
    EXPECT_NEAR(correlation(numbers_of(posterior.sample("a")), numbers_of(posterior.sample("b"))),
                -ab / std::sqrt(aa * bb), 0.04);
  }
};

}  // namespace dubito
