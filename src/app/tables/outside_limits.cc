#include "app/tables/outside_limits.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/key.h"
#include "encoding/columns/column_encoder.h"
#include "encoding/features.h"

namespace dubito {
namespace {

constexpr double false_alarms = 0.005;

using Rows = std::vector<std::vector<double>>;

/// Without its row, each extreme would lie beyond the range by its gap from the next value. The
/// margin leaves few of those gaps outside.
double range_margin(std::span<const ColumnEncoding> columns, const CellValues& cells,
                    Index independent_rows) {
  std::vector<double> gaps;
  for (Index k = 0; k < std::ssize(columns); ++k) {
    const ColumnEncoding& column = columns[k];
    if (encoder_of(column).reads_categories || column.format == ColumnEncoding::Format::date)
      continue;
    double second = column.highest;
    double last_but_one = column.lowest;
    Index at_lowest = 0;
    Index at_highest = 0;
    for (const double value : cells.column(k)) {
      if (value > column.lowest) second = std::min(second, value);
      if (value < column.highest) last_but_one = std::max(last_but_one, value);
      at_lowest += value == column.lowest ? 1 : 0;
      at_highest += value == column.highest ? 1 : 0;
    }
    if (!(second < last_but_one)) continue;
    // An extreme that many units share is a limit.
    const Index of_one_unit = 2 * cells.size() / independent_rows - 1;
    if (at_lowest <= of_one_unit)
      gaps.push_back((second - column.lowest) / (column.highest - second));
    if (at_highest <= of_one_unit)
      gaps.push_back((column.highest - last_but_one) / (last_but_one - column.lowest));
  }
  std::ranges::sort(gaps, std::greater());
  const auto allowed =
      static_cast<std::size_t>(2 * false_alarms * static_cast<double>(independent_rows));
  return allowed < gaps.size() ? std::min(gaps[allowed], 10.0) : 0;
}

/// Of the rows' second moments, with the ridge that so few rows for so many columns call for.
std::vector<double> cholesky_of(const Rows& rows, Index count) {
  const auto size = static_cast<double>(rows.size());
  const double ridge = 1e-4 + 0.5 * std::pow(static_cast<double>(count) / size, 2);
  std::vector<double> lower(count * (count + 1) / 2);
  for (const std::vector<double>& row : rows) {
    double* entry = lower.data();
    for (Index i = 0; i < count; ++i) {
      for (Index k = 0; k <= i; ++k) *entry++ += row[i] * row[k];
    }
  }
  for (Index i = 0; i < count; ++i) {
    double* line = &lower[i * (i + 1) / 2];
    for (Index k = 0; k <= i; ++k) {
      const double* other = &lower[k * (k + 1) / 2];
      double rest = line[k] / size + (k == i ? ridge : 0);
      for (Index j = 0; j < k; ++j) rest -= line[j] * other[j];
      line[k] = k == i ? std::sqrt(std::max(rest, ridge)) : rest / other[k];
    }
  }
  return lower;
}

/// Lloyd's k-means. It sees the gaps between clusters and curved bands, which one ellipsoid cannot.
std::vector<double> centres_of(const Rows& rows, Index count) {
  constexpr Index most_columns = 32;
  const Index clusters = count > most_columns ? 0 : std::min<Index>(std::ssize(rows) / 20, 32);
  std::vector<double> centres;
  for (Index k = 0; k < clusters; ++k) {
    const std::vector<double>& row = rows[k * std::ssize(rows) / clusters];
    centres.insert(centres.end(), row.begin(), row.end());
  }
  for (Index round = 0; round < 5 && clusters > 0; ++round) {
    std::vector<double> sums = centres;
    std::vector<double> members(clusters, 1);
    for (const std::vector<double>& row : rows) {
      std::pair<double, Index> nearest{std::numeric_limits<double>::infinity(), 0};
      for (Index k = 0; k < clusters; ++k) {
        double distance = 0;
        for (Index i = 0; i < count; ++i)
          distance += (row[i] - centres[k * count + i]) * (row[i] - centres[k * count + i]);
        nearest = std::min(nearest, {distance, k});
      }
      ++members[nearest.second];
      for (Index i = 0; i < count; ++i) sums[nearest.second * count + i] += row[i];
    }
    for (Index i = 0; i < std::ssize(centres); ++i) centres[i] = sums[i] / members[i / count];
  }
  return centres;
}

void fit_shapes(OutsideLimits& limits, const Rows& rows) {
  limits.cholesky = cholesky_of(rows, std::ssize(limits.columns));
  limits.centres = centres_of(rows, std::ssize(limits.columns));
}

double limit_of(std::vector<double> distances) {
  std::ranges::sort(distances);
  const auto beyond =
      static_cast<std::size_t>(false_alarms * static_cast<double>(distances.size()));
  return 1.1 * distances[distances.size() - 1 - beyond];
}

}  // namespace

OutsideLimits learn_outside_limits(std::span<const ColumnEncoding> columns, const CellValues& cells,
                                   std::span<const Index> groups) {
  constexpr Index most_columns = 256;
  constexpr Index most_rows = 4'000;
  constexpr Index fewest_rows = 30;
  constexpr Index folds = 5;
  const Index independent =
      groups.empty() ? cells.size() : std::ssize(std::set(groups.begin(), groups.end()));
  OutsideLimits limits{.margin = range_margin(columns, cells, independent)};
  for (Index k = 0; k < std::ssize(columns) && std::ssize(limits.columns) < most_columns; ++k) {
    const ColumnEncoding& column = columns[k];
    if (is_one_number(column) && column.format != ColumnEncoding::Format::date &&
        !column.missing_indicator) {
      limits.columns.push_back(k);
    }
  }
  if (independent < fewest_rows || limits.columns.empty()) return {.margin = limits.margin};

  Rows rows;
  std::vector<Index> fold_of;
  const Index count = std::min(cells.size(), most_rows);
  for (Index n = 0; n < count; ++n) {
    const Index i = n * cells.size() / count;
    std::vector<double>& row = rows.emplace_back();
    for (const Index k : limits.columns)
      row.push_back(standardised(columns[k], cells.read(cells.rows[i], k)));
    fold_of.push_back(static_cast<Index>(Key(groups.empty() ? i : groups[i]).bits() % folds));
  }

  std::vector<double> mahalanobis;
  std::vector<double> from_centre;
  for (Index fold = 0; fold < folds; ++fold) {
    Rows others;
    for (Index i = 0; i < count; ++i) {
      if (fold_of[i] != fold) others.push_back(rows[i]);
    }
    if (others.empty()) return {.margin = limits.margin};
    fit_shapes(limits, others);
    for (Index i = 0; i < count; ++i) {
      if (fold_of[i] != fold) continue;
      std::vector<double> numbers = rows[i];
      const OutsideDistances distances = outside_distances(limits, numbers);
      mahalanobis.push_back(distances.mahalanobis);
      from_centre.push_back(distances.from_centre);
    }
  }
  fit_shapes(limits, rows);
  limits.most_mahalanobis = limit_of(std::move(mahalanobis));
  // Among few rows, or in a few discrete columns, the folds may have measured no distance at all.
  if (std::ranges::min(from_centre) == 0) limits.centres.clear();
  limits.most_from_centre = limit_of(std::move(from_centre));
  return limits;
}

}  // namespace dubito
