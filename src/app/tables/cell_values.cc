#include "app/tables/cell_values.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "app/datasets/holdout_split.h"

namespace dubito {

std::vector<double> CellValues::column(Index number) const {
  std::vector<double> values;
  values.reserve(rows.size());
  for (const Index each : rows) values.push_back(read(each, number));
  return values;
}

void CellValues::row(Index position, std::span<double> values) const {
  for (Index number = 0; number < std::ssize(values); ++number)
    values[number] = read(rows[position], number);
}

CellValues CellValues::pick(std::span<const Index> positions) const {
  return {read, picked(rows, positions)};
}

double Levels::collision_rate() const {
  const auto rows = static_cast<double>(codes.size());
  double pairs = 0;
  for (const Index count : counts) pairs += static_cast<double>(count * (count - 1));
  return pairs / std::max(rows * (rows - 1), 1.0);
}

double Levels::repeated_share() const {
  return 1 - static_cast<double>(std::ranges::count(counts, 1)) / static_cast<double>(codes.size());
}

Levels levels_of(std::span<const double> values) {
  std::vector<std::pair<double, std::int32_t>> sorted;
  sorted.reserve(values.size());
  for (const double value : values) {
    sorted.emplace_back(std::isnan(value) ? std::numeric_limits<double>::infinity() : value,
                        sorted.size());
  }
  std::ranges::sort(sorted, {}, &std::pair<double, std::int32_t>::first);
  Levels levels{.codes = std::vector<std::int32_t>(values.size()), .counts = {}};
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    if (i == 0 || sorted[i].first != sorted[i - 1].first) levels.counts.push_back(0);
    levels.codes[sorted[i].second] = static_cast<std::int32_t>(levels.size() - 1);
    ++levels.counts.back();
  }
  return levels;
}

Levels crossed(const Levels& first, const Levels& second) {
  std::vector<double> pairs(first.codes.size());
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    pairs[i] = static_cast<double>(first.codes[i] * second.size() + second.codes[i]);
  }
  return levels_of(pairs);
}

std::vector<Index> commonest_first(std::span<const double> labels, Index count) {
  std::vector<Index> counts(count);
  for (const double label : labels) ++counts[static_cast<Index>(label)];
  std::vector<Index> order = every_row(count);
  std::ranges::stable_sort(order, std::greater(), [&](Index k) { return counts[k]; });
  return order;
}

}  // namespace dubito
