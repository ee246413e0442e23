// Two analyses of variance within the levels: of their slopes, and of the sizes of their residuals
// (Levene 1960).

#include "app/tables/interactions.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "app/datasets/holdout_split.h"
#include "app/tables/categories.h"

namespace dubito {
namespace {

using Series = std::vector<double>;

/// The rows of the levels that are tested.
struct Subsample {
  CellValues cells;
  Levels levels;

  /// Less the mean of each level. A gap becomes 0.
  [[nodiscard]] Series centred(Series values) const {
    Series sums(levels.size());
    Series counts(levels.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (std::isnan(values[i])) continue;
      sums[levels.codes[i]] += values[i];
      ++counts[levels.codes[i]];
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Index code = levels.codes[i];
      values[i] = std::isnan(values[i]) ? 0 : values[i] - sums[code] / counts[code];
    }
    return values;
  }

  /// Whether a slope on x for each level explains clearly more of y than chance, and enough to
  /// matter. With White's variances, uneven noise does not pass for it.
  [[nodiscard]] bool slopes_explain(const Series& x, const Series& y) const {
    Series products(levels.size());
    Series variances(levels.size());
    for (std::size_t i = 0; i < x.size(); ++i) {
      products[levels.codes[i]] += x[i] * y[i];
      variances[levels.codes[i]] += std::pow(x[i] * y[i], 2);
    }
    double excess = 0;  // Of a chi-squared over its mean.
    for (Index k = 0; k < levels.size(); ++k)
      excess += variances[k] > 0 ? products[k] * products[k] / variances[k] - 1 : 0;
    return excess > std::max(5 * std::sqrt(2 * static_cast<double>(levels.size())),
                             0.02 * static_cast<double>(x.size()));
  }
};

void remove_slope(const Series& x, Series& y) {
  const double squares = std::inner_product(x.begin(), x.end(), x.begin(), 0.0);
  if (!(squares > 0)) return;
  const double slope = std::inner_product(x.begin(), x.end(), y.begin(), 0.0) / squares;
  for (std::size_t i = 0; i < y.size(); ++i) y[i] -= slope * x[i];
}

/// Each indicator is a feature of every row, so a long table affords fewer.
std::vector<double> commonest_levels(const Series& values, Index levels) {
  constexpr Index fewest_rows = 8;
  const Index most = std::min<Index>(256, 20'000'000 / std::ssize(values));
  std::vector<Index> counts(levels);
  for (const double value : values) {
    if (!std::isnan(value)) ++counts[static_cast<Index>(value)];
  }
  std::vector<Index> order = every_row(levels);
  std::erase_if(order, [&](Index level) { return counts[level] < fewest_rows; });
  std::ranges::stable_sort(order, std::greater(), [&](Index level) { return counts[level]; });
  order.resize(std::min(std::ssize(order), most));
  std::ranges::sort(order);
  return {order.begin(), order.end()};
}

}  // namespace

std::vector<double> interacting_levels(std::span<const ColumnEncoding> columns, Index column,
                                       const CellValues& cells, const Responses& responses,
                                       bool classifies) {
  constexpr Index most_rows = 20'000;
  constexpr Index most_columns = 200;
  const Series values = cells.column(column);
  std::vector<double> common = commonest_levels(values, std::ssize(columns[column].categories));
  if (common.size() < 2) return {};
  std::vector<Index> positions;
  for (Index i = 0; i < cells.size() && std::ssize(positions) < most_rows; ++i) {
    if (!std::isnan(values[i]) && std::ranges::binary_search(common, values[i]))
      positions.push_back(i);
  }
  const Subsample sample{cells.pick(positions), levels_of(picked(values, positions))};

  std::vector<Series> inputs;
  for (Index k = 0; k < std::min(std::ssize(columns), most_columns); ++k) {
    if (k != column && std::ssize(columns[k].categories) <= most_indicators)
      inputs.push_back(sample.centred(sample.cells.column(k)));
  }
  for (const Series& response : responses) {
    Series rest = sample.centred(picked(response, positions));
    for (const Series& x : inputs) remove_slope(x, rest);
    if (std::ranges::any_of(inputs,
                            [&](const Series& x) { return sample.slopes_explain(x, rest); }))
      return common;
    if (classifies) continue;  // There the noise follows from the mean.
    const Series ones(rest.size(), 1);
    for (double& residual : rest) residual = std::abs(residual);
    remove_slope(ones, rest);
    if (sample.slopes_explain(ones, rest)) return common;
  }
  return {};
}

}  // namespace dubito
