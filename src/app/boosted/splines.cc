#include "app/boosted/splines.h"

#include <algorithm>
#include <map>

#include "app/tables/probe.h"
#include "dubito/ops.h"
#include "encoding/columns/column_encoder.h"
#include "ops/internal.h"
#include "trees/bins.h"

namespace dubito {
namespace {

std::vector<double> knots_of(std::span<const float> sorted, Index intervals) {
  std::vector<double> knots{sorted.front()};
  for (const Index start : trees::equal_runs(sorted, intervals)) knots.push_back(sorted[start]);
  if (knots.back() < sorted.back()) knots.push_back(sorted.back());
  return knots;
}

/// A number that never changes within a unit is seen once for each. With knots to spare, it would
/// take over the units' own effects, and new units would seem to have none.
Index independent_values(const TrainingSet& set, Index feature) {
  const Tensor& features = set.training.inputs;
  std::map<Index, double> of_groups;
  Index changes = 0;
  for (Index row = 0; row < std::ssize(set.groups); ++row) {
    const double value = features[row * features.shape()[1] + feature];
    changes += of_groups.emplace(set.groups[row], value).first->second != value ? 1 : 0;
  }
  return set.groups.empty() ? set.training.rows() : std::ssize(of_groups) + changes;
}

/// A smooth function needs only the coarse ones, whose few values are soon learnt.
void add_knots(ColumnEncoding& column, const TrainingSet& set, Index feature,
               const Residuals& residuals) {
  constexpr Index coarse = 8;
  const Tensor& features = set.training.inputs;
  const Index values = independent_values(set, feature);
  if (values < 25 * coarse) return;
  std::vector<float> sorted;
  for (const Index row : spaced_rows(set.training.rows(), 100'000))
    sorted.push_back(static_cast<float>(features[row * features.shape()[1] + feature]));
  std::ranges::sort(sorted);
  const std::vector<double> few = knots_of(sorted, coarse);
  if (few.size() < 4) return;
  const Index fine = std::min<Index>(values / 40, 128);
  const std::vector<double> many = fine < 2 * coarse ? few : knots_of(sorted, fine);
  // What lies between the two sets needs the fine one, but shows best in bins of its own size.
  const bool is_rough =
      many.size() > few.size() && (residuals.vary_along(feature, many) ||
                                   residuals.vary_along(feature, knots_of(sorted, 3 * coarse)));
  if (is_rough) column.arrays[fine_knots] = many;
  if (is_rough || residuals.vary_along(feature, few)) column.arrays[coarse_knots] = few;
}

}  // namespace

void place_knots(Encoding& encoding, const TrainingSet& set, std::span<const double> gains,
                 const Residuals& residuals) {
  constexpr Index most_columns = 8;
  constexpr double least_gain = 0.01;
  std::vector<std::pair<Index, ColumnEncoding*>> numbers;
  for (Index feature = 0; ColumnEncoding & column : encoding.columns) {
    if (column.is_quantity() && column.feature_count() > 0 && gains[feature] >= least_gain)
      numbers.emplace_back(feature, &column);
    feature += column.feature_count();
  }
  std::ranges::stable_sort(numbers, std::greater(),
                           [&](const auto& number) { return gains[number.first]; });
  for (Index chosen = 0; const auto& [feature, column] : numbers) {
    add_knots(*column, set, feature, residuals);
    if (column->arrays.contains(coarse_knots) && ++chosen == most_columns) break;
  }
}

std::vector<Spline> splines_of(const Encoding& encoding) {
  std::vector<Spline> splines;
  for (Index feature = 0; const ColumnEncoding& column : encoding.columns) {
    for (const char* array : {coarse_knots, fine_knots}) {
      if (column.array(array).size() > 1)
        splines.push_back({column.name + '/' + array, &column, feature, column.array(array)});
    }
    feature += column.feature_count();
  }
  return splines;
}

Value places_among_knots(std::span<const Spline> splines, const Value& x) {
  std::vector<Value> places;
  for (double first = 0; const auto& [name, column, feature, knots] : splines) {
    const Value starts = constant_vector({knots.begin(), knots.end() - 1});
    std::vector<double> slopes;
    for (std::size_t i = 1; i < knots.size(); ++i) slopes.push_back(1 / (knots[i] - knots[i - 1]));
    // Each ramp is 1 less what is still to go of its interval.
    const Value to_go = relu(1 - relu(slice(x, feature, 1) - starts) * constant_vector(slopes));
    first += static_cast<double>(knots.size());
    places.push_back(first - 1 - sum(to_go));
  }
  return stack(places);
}

}  // namespace dubito
