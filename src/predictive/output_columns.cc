#include "predictive/output_columns.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/fail.h"
#include "predictive/regression_mixture.h"

namespace dubito {

std::vector<std::string> for_each_target(std::span<const std::string> names,
                                         std::span<const std::string> targets) {
  std::vector<std::string> all;
  for (const std::string& target : targets) {
    for (const std::string& name : names) {
      all.push_back(targets.size() > 1 ? fmt::format("{}_{}", name, target) : name);
    }
  }
  return all;
}

void Tails::check(bool classifies, const char* name) const {
  if (classifies && size() > 0) {
    fail(
        "quantiles and the chance of lying above a value are for regression, but this is a "
        "classifier.");
  }
  for (const double probability : probabilities) {
    if (probability > 0 && probability < 1) continue;
    fail("{} has {}, but each must be between 0 and 1, such as 0.1.", name, probability);
  }
  for (const double threshold : thresholds) {
    if (!std::isfinite(threshold))
      fail("the value to lie above is {}, but must be finite.", threshold);
  }
}

void Tails::answer(const RegressionMixture* row, double* out) const {
  if (row == nullptr) {
    std::fill_n(out, size(), std::numeric_limits<double>::quiet_NaN());
    return;
  }
  for (const double probability : probabilities) *out++ = row->quantile(probability);
  for (const double threshold : thresholds) *out++ = row->mass(Side::above, threshold);
}

Tails TailColumns::tails() const {
  return {quantiles, above ? std::span(&*above, 1) : std::span<const double>()};
}

std::vector<std::string> TailColumns::names() const {
  std::vector<std::string> all;
  all.reserve(tails().size());
  for (const double probability : quantiles) all.push_back(fmt::format("q{}", probability));
  if (above) all.emplace_back("p_above");
  return all;
}

void TailColumns::check(bool classifies) const {
  tails().check(classifies, "--quantiles");
  for (const double probability : quantiles) {
    if (std::ranges::count(quantiles, probability) > 1)
      fail("--quantiles has {} twice.", probability);
  }
}

std::vector<double> TailColumns::values(const Predictive& predictive, Index target) const {
  const Tails asked = tails();
  if (asked.size() == 0) return {};
  auto mixture = RegressionMixture::of_target(predictive, target);
  std::vector<double> all(mixture.rows() * asked.size());
  for (Index row = 0; row < mixture.rows(); ++row) {
    asked.answer(mixture.select(row) ? &mixture : nullptr, &all[row * asked.size()]);
  }
  return all;
}

}  // namespace dubito
