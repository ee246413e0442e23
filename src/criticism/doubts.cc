#include "criticism/doubts.h"

#include <algorithm>
#include <cmath>

#include "criticism/ranking.h"

namespace dubito {
namespace {

/// The relative error of a sum of a few thousand doubles.
constexpr double rounding = 1e-14;

Rounded relative(double value) { return {value, rounding * std::abs(value)}; }

/// A sum with a term in 1 - p, whose error does not shrink with it. Once p rounds to 1 that term
/// is exact, so the surest rows keep their order.
Rounded impurity(double value) { return {value, std::min(rounding * (1 + value), value / 8)}; }

/// A variance of numbers of that size: (s + e)^2 - s^2, if each is out by e.
Rounded variance(double value, double size) {
  const double error = rounding * std::abs(size);
  return {value, rounding * value + error * (2 * std::sqrt(value) + error)};
}

template <class Row, class Measure>
Doubt doubt(const char* name, const std::vector<Row>& own, const std::vector<Row>& foreign,
            const Measure& measure) {
  std::vector<Rounded> values(own.size() + foreign.size());
  std::ranges::transform(foreign, std::ranges::transform(own, values.begin(), measure).out,
                         measure);
  const std::vector<double> tied = with_ties(values);
  const auto border = tied.begin() + std::ssize(own);
  return {name, {tied.begin(), border}, {border, tied.end()}};
}

}  // namespace

std::vector<Doubt> doubts_of(const std::vector<ClassRow>& own,
                             const std::vector<ClassRow>& foreign) {
  const auto by = [&](const char* name, Rounded (*measure)(const ClassRow&)) {
    return doubt(name, own, foreign, measure);
  };
  return {
      by("confidence", [](const ClassRow& row) { return relative(-row.confidence); }),
      by("entropy", [](const ClassRow& row) { return impurity(row.entropy); }),
      by("expected_entropy", [](const ClassRow& row) { return impurity(row.expected_entropy); }),
      by("mutual_information",
         [](const ClassRow& row) {
           return Rounded{row.mutual_information, impurity(row.entropy).error};
         }),
      by("aleatoric", [](const ClassRow& row) { return impurity(row.aleatoric); }),
      by("epistemic", [](const ClassRow& row) { return variance(row.epistemic, 1); })};
}

std::vector<Doubt> doubts_of(const std::vector<RegressionRow>& own,
                             const std::vector<RegressionRow>& foreign) {
  const auto by = [&](const char* name, Rounded (*measure)(const RegressionRow&)) {
    return doubt(name, own, foreign, measure);
  };
  return {
      by("std",
         [](const RegressionRow& row) {
           const double of_square = variance(row.epistemic_variance, row.mean).error;
           return Rounded{row.std, rounding * row.std + (row.std > 0 ? of_square / row.std : 0)};
         }),
      by("aleatoric_variance",
         [](const RegressionRow& row) { return relative(row.aleatoric_variance); }),
      by("epistemic_variance",
         [](const RegressionRow& row) { return variance(row.epistemic_variance, row.mean); })};
}

std::vector<double> positive_probabilities(const std::vector<ClassRow>& rows) {
  return doubt("", rows, {}, [](const ClassRow& row) { return relative(row.positive); }).own;
}

}  // namespace dubito
