#include "criticism/subgroups.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "ops/special_functions.h"

namespace dubito {
namespace {

Subgroup one_row(double weight, double prediction, double actual, double covered) {
  return {.rows = 1,
          .weight = weight,
          .effective_rows = 1,
          .prediction = prediction,
          .actual = actual,
          .coverage = covered};
}

/// Each tenth has about as much weight. Equal predictions share one, so order does not matter.
std::vector<Subgroup> in_tenths(std::vector<Subgroup> rows) {
  constexpr Index tenths = 10;
  std::ranges::stable_sort(rows, {}, &Subgroup::prediction);
  double total = 0;
  for (const Subgroup& row : rows) total += row.weight;
  double below = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const bool is_tied = i > 0 && rows[i].prediction == rows[i - 1].prediction;
    rows[i].index = is_tied ? rows[i - 1].index
                            : std::min(static_cast<Index>(below * tenths / total), tenths - 1);
    below += rows[i].weight;
  }
  return merged(rows);
}

/// P(Binomial(n, level) <= k) = I(1 - level; n - k, k + 1), which takes fractional n and k too.
double chance_of_so_few(const Subgroup& group, double level) {
  const double covered = group.coverage * group.effective_rows;
  return beta_mass(group.effective_rows - covered, covered + 1, 1 - level, /*above=*/false);
}

}  // namespace

std::vector<Subgroup> by_class(const std::vector<ClassRow>& rows) {
  std::vector<Subgroup> each;
  each.reserve(rows.size());
  for (const ClassRow& row : rows) {
    each.push_back(one_row(row.weight, row.confidence, row.right, row.in_set));
    each.back().index = row.label;
  }
  return merged(each);
}

std::vector<Subgroup> by_tenth(const std::vector<ClassRow>& rows) {
  std::vector<Subgroup> each;
  each.reserve(rows.size());
  for (const ClassRow& row : rows) {
    each.push_back(std::isnan(row.positive)
                       ? one_row(row.weight, row.confidence, row.right, row.in_set)
                       : one_row(row.weight, row.positive, row.label, row.in_set));
  }
  return in_tenths(std::move(each));
}

std::vector<Subgroup> by_tenth(const std::vector<RegressionRow>& rows) {
  std::vector<Subgroup> each;
  each.reserve(rows.size());
  for (const RegressionRow& row : rows) {
    each.push_back(one_row(row.weight, row.mean, row.actual, row.covered));
  }
  return in_tenths(std::move(each));
}

std::vector<Subgroup> merged(const std::vector<Subgroup>& groups) {
  struct Sums : Subgroup {
    double squared_weight = 0;
  };
  std::map<Index, Sums> by_index;
  for (const Subgroup& group : groups) {
    Sums& sums = by_index[group.index];
    sums.rows += group.rows;
    sums.weight += group.weight;
    sums.squared_weight += group.weight * group.weight / group.effective_rows;
    sums.prediction += group.weight * group.prediction;
    sums.actual += group.weight * group.actual;
    sums.coverage += group.weight * group.coverage;
  }
  std::vector<Subgroup> means;
  means.reserve(by_index.size());
  for (const auto& [index, sums] : by_index) {
    means.push_back({.index = index,
                     .rows = sums.rows,
                     .weight = sums.weight,
                     .effective_rows = sums.weight * sums.weight / sums.squared_weight,
                     .prediction = sums.prediction / sums.weight,
                     .actual = sums.actual / sums.weight,
                     .coverage = sums.coverage / sums.weight});
  }
  return means;
}

std::vector<Subgroup> worst_classes(std::vector<Subgroup> classes) {
  constexpr std::size_t most = 20;
  if (classes.size() <= most) return classes;
  std::ranges::stable_sort(classes, {}, [](const Subgroup& group) {
    return std::pair(std::isnan(group.coverage) ? group.actual : group.coverage, -group.rows);
  });
  classes.resize(most);
  return classes;
}

std::vector<Subgroup> undercovered(const std::vector<Subgroup>& groups, double level) {
  constexpr double significance = 0.025;
  std::vector<Subgroup> found;
  for (const Subgroup& group : groups) {
    if (group.coverage < level && std::isnormal(group.effective_rows) &&
        chance_of_so_few(group, level) < significance / std::ssize(groups)) {
      found.push_back(group);
    }
  }
  std::ranges::stable_sort(found, {}, &Subgroup::coverage);
  return found;
}

}  // namespace dubito
