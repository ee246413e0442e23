#include "app/tables/cycles.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <set>

#include "encoding/columns/column_encoder.h"
#include "ops/special_functions.h"

namespace dubito {
namespace {

using TimeSeries = std::vector<double>;

/// How many of a period's equal parts hold a value.
Index phases_in(std::span<const double> values, double period, double parts) {
  std::set<double> phases;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    const double part = std::floor(value * parts / period + 1e-6);
    phases.insert(part - parts * std::floor(part / parts));
    if (std::ssize(phases) == static_cast<Index>(parts)) break;
  }
  return std::ssize(phases);
}

/// Unlike the range, it takes no notice of a placeholder such as 1970-01-01.
double interquartile_range(std::span<const double> values) {
  TimeSeries sorted(values.begin(), values.end());
  std::erase_if(sorted, [](double value) { return std::isnan(value); });
  std::ranges::sort(sorted);
  return sorted[3 * sorted.size() / 4] - sorted[sorted.size() / 4];
}

/// The errors of exponential smoothing, which are white if the series is a wandering level in
/// noise.
TimeSeries innovations(TimeSeries series, double gain) {
  double level = series.front();
  for (double& value : series) {
    value -= level;
    level += gain * value;
  }
  return series;
}

double dot(const TimeSeries& a, const TimeSeries& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// The least sum of squares that is left of the last series, at the best gain, by Gram and Schmidt.
double unexplained(const std::vector<TimeSeries>& all) {
  double least = std::numeric_limits<double>::infinity();
  for (const double gain : {0.0, 0.1, 0.3, 0.6, 1.0}) {
    std::vector<TimeSeries> basis;
    // The first level is unknown, and its error fades at the rate of the smoothing.
    TimeSeries& start = basis.emplace_back(all[0].size(), 1);
    for (std::size_t i = 1; i < start.size(); ++i) start[i] = start[i - 1] * (1 - gain);
    for (const TimeSeries& series : all) {
      TimeSeries rest = innovations(series, gain);
      for (const TimeSeries& earlier : basis) {
        const double share = dot(rest, earlier) / (dot(earlier, earlier) + 1e-12);
        for (std::size_t i = 0; i < rest.size(); ++i) rest[i] -= share * earlier[i];
      }
      basis.push_back(std::move(rest));
    }
    least = std::min(least, dot(basis.back(), basis.back()));
  }
  return least;
}

/// A few years of a wandering level look like seasons to a network, which would then repeat them.
/// So two yearly harmonics must beat such a level and a trend, by an F test on half-monthly means.
bool has_seasons(std::span<const double> days, const TimeSeries& response) {
  constexpr double bins_in_a_year = 24;
  constexpr double tested = 4;
  std::map<double, std::array<double, 3>> bins;
  for (std::size_t i = 0; i < days.size(); ++i) {
    if (std::isnan(days[i])) continue;
    auto& [count, years, sum] = bins[std::floor(days[i] / days_in_a_year * bins_in_a_year)];
    ++count;
    years += days[i] / days_in_a_year;
    sum += response[i];
  }
  const double freedom = static_cast<double>(bins.size()) - tested - 3;
  if (freedom < 4) return false;

  std::vector<TimeSeries> all(6);
  for (const auto& [bin, totals] : bins) {
    const double years = totals[1] / totals[0];
    const double angle = 2 * std::numbers::pi * years;
    const std::array line{years,
                          std::sin(angle),
                          std::cos(angle),
                          std::sin(2 * angle),
                          std::cos(2 * angle),
                          totals[2] / totals[0]};
    for (std::size_t k = 0; k < line.size(); ++k) all[k].push_back(line[k]);
  }
  const double ratio = unexplained(all) / unexplained({all.front(), all.back()});
  return ratio < 1 && beta_mass(freedom / 2, tested / 2, ratio, /*above=*/false) < 1e-4;
}

}  // namespace

void learn_cycles(ColumnEncoding& column, std::span<const double> values,
                  const Responses& responses) {
  const auto add = [&](double period, Index phases, Index most_harmonics) {
    if (phases < 2) return;
    column.kind = ColumnEncoding::Kind::calendar;
    column.arrays["periods"].push_back(period);
    column.arrays["harmonics"].push_back(static_cast<double>(std::min(phases / 2, most_harmonics)));
  };
  const double span = column.highest - column.lowest;
  // Each harmonic is two more inputs, which few rows cannot afford.
  const Index affordable = std::clamp<Index>(std::ssize(values) / 200, 1, 4);
  if (column.format == ColumnEncoding::Format::time) {
    if (span > 12 && column.highest <= 24) add(24, phases_in(values, 24, 24), affordable);
    return;
  }
  if (span >= 2) add(1, phases_in(values, 1, 24), affordable);
  // Dates a month apart fall on every weekday, to no purpose.
  const bool has_many_days = phases_in(values, 31, 31) > 10 &&
                             interquartile_range(values) < 7 * static_cast<double>(values.size());
  if (span >= 2 * days_in_a_week - 1 && has_many_days)
    add(days_in_a_week, phases_in(values, days_in_a_week, 7), 3);
  const auto is_seasonal = [&](const TimeSeries& response) {
    return has_seasons(values, response);
  };
  if (span >= days_in_a_year && std::ranges::any_of(responses, is_seasonal)) {
    add(days_in_a_year, phases_in(values, days_in_a_year, 24), std::max<Index>(affordable, 2));
  }
}

}  // namespace dubito
