#include "app/tables/dependence/units.h"

#include <algorithm>
#include <cmath>

#include "encoding/columns/column_encoder.h"
#include "encoding/learn/keys.h"

namespace dubito {
namespace {

constexpr Index fewest_units = 8;
constexpr double least_repeated_share = 0.25;

/// A row without a label is a unit of its own.
Levels labelled(std::vector<double> values) {
  for (Index i = 0; i < std::ssize(values); ++i) {
    if (std::isnan(values[i])) values[i] = -2 - static_cast<double>(i);
  }
  return levels_of(values);
}

std::optional<FoundUnits> named_units(std::span<const ColumnEncoding> columns,
                                      const CellValues& cells) {
  std::optional<FoundUnits> best;
  for (Index k = 0; k < std::ssize(columns); ++k) {
    const ColumnEncoding& column = columns[k];
    if (!encoder_of(column).reads_categories || !is_name_of_units(column.name)) continue;
    FoundUnits units{labelled(cells.column(k)), {k}, true};
    const Index count = units.levels.size();
    if (count < fewest_units || units.levels.repeated_share() < least_repeated_share) continue;
    if (!best || count > best->levels.size()) best = std::move(units);
  }
  return best;
}

using Pairs = std::vector<std::pair<Index, Index>>;

/// Some rows with the one before them in their part. A part of many rows, such as the zeros of a
/// column, is no unit.
Pairs pairs_within(const Levels& parts) {
  constexpr Index most_pairs = 20'000;
  const Index rows = std::ssize(parts.codes);
  Pairs pairs;
  std::vector<Index> last(parts.size(), -1);
  for (Index i = 0; i < rows; ++i) {
    const Index before = std::exchange(last[parts.codes[i]], i);
    if (before >= 0 && 4 * parts.counts[parts.codes[i]] <= rows) pairs.emplace_back(before, i);
  }
  if (std::ssize(pairs) < std::max<Index>(20, rows / 8)) return {};
  const Index stride = 1 + std::ssize(pairs) / most_pairs;
  for (Index i = 0; i * stride < std::ssize(pairs); ++i) pairs[i] = pairs[i * stride];
  pairs.resize((std::ssize(pairs) + stride - 1) / stride);
  return pairs;
}

/// Cohen's kappa: 0 if the pairs agree in the column as any rows do, and 1 if they always agree.
double agreement(const Pairs& pairs, const Levels& column) {
  const double chance = column.collision_rate();
  if (chance > 0.8) return 0;
  const auto agreeing = std::ranges::count_if(pairs, [&](const auto& pair) {
    return column.codes[pair.first] == column.codes[pair.second];
  });
  return (static_cast<double>(agreeing) / static_cast<double>(pairs.size()) - chance) /
         (1 - chance);
}

/// Whether one column follows from the other's size, as a change of units or a banding does: it
/// rises or falls with it, or neighbouring values of the other mostly share it.
bool is_computed_from(const Levels& column, const Levels& other) {
  std::vector<Index> codes(other.size());
  for (std::size_t i = 0; i < other.codes.size(); ++i) codes[other.codes[i]] = column.codes[i];
  if (std::ranges::is_sorted(codes) || std::ranges::is_sorted(codes, std::greater())) return true;
  double near = 0;
  for (std::size_t i = 1; i < codes.size(); ++i)
    near += std::abs(codes[i] - codes[i - 1]) <= column.size() / 16 ? 1 : 0;
  return near / static_cast<double>(codes.size()) >
         (1 + std::max(column.collision_rate(), 0.2)) / 2;
}

/// Starts from the rows that agree in one column. Two units may share its value, so it adds the
/// column that agrees most until the rest follow.
std::optional<FoundUnits> units_from(Index seed, const std::vector<Levels>& all,
                                     std::span<const ColumnEncoding> columns) {
  constexpr Index most_refinements = 4;
  FoundUnits units{all[seed], {seed}};
  const bool is_category = encoder_of(columns[seed]).reads_categories;
  for (Index round = 0; round < most_refinements; ++round) {
    const Pairs pairs = pairs_within(units.levels);
    if (pairs.empty()) return std::nullopt;
    std::vector<Index> implied;
    double information = 0;
    std::pair<double, Index> closest{0.1, -1};
    for (Index k = 0; k < std::ssize(all); ++k) {
      if (std::ranges::count(units.columns, k) > 0) continue;
      const double kappa = agreement(pairs, all[k]);
      if (kappa < 0.98) {
        closest = std::max(closest, {kappa, k});
      } else if (all[k].size() < all[seed].size() || !is_category ||
                 !encoder_of(columns[k]).reads_categories) {
        const auto follows = [&](Index key) {
          return !encoder_of(columns[key]).reads_categories && is_computed_from(all[k], all[key]);
        };
        if (std::ranges::any_of(units.columns, follows)) continue;
        // What an added column implies by itself says nothing of the seed.
        const auto implies = [&](Index key) {
          const Pairs own = pairs_within(all[key]);
          return !own.empty() && agreement(own, all[k]) >= 0.98;
        };
        if (std::ranges::any_of(std::span(units.columns).subspan(1), implies)) continue;
        implied.push_back(k);
        information -= std::log(all[k].collision_rate());
      }
    }
    if (information >= std::log(6) &&
        units.levels.size() >= (implied.size() > 2 ? fewest_units : 20)) {
      for (const Index k : implied) {
        if (is_category && round == 0) break;
        units.levels = crossed(units.levels, all[k]);
        units.columns.push_back(k);
      }
      return units;
    }
    if (closest.second < 0) return std::nullopt;
    units.levels = crossed(units.levels, all[closest.second]);
    units.columns.push_back(closest.second);
  }
  return std::nullopt;
}

/// Whether two measurements, which do not follow from the parts' own values, hardly change in rank
/// within them. Rows are compared with their part's first, since neighbours in time are alike too.
bool holds_near_copies(const Levels& parts, const std::vector<Levels>& all,
                       std::span<const ColumnEncoding> columns) {
  if (parts.size() < 20 || parts.repeated_share() < least_repeated_share) return false;
  std::vector<Index> firsts(parts.size());
  for (Index i = std::ssize(parts.codes) - 1; i >= 0; --i) firsts[parts.codes[i]] = i;
  const Index repeats = std::ssize(parts.codes) - parts.size();
  Index steady = 0;
  for (std::size_t k = 0; k < all.size(); ++k) {
    const Levels& column = all[k];
    if (encoder_of(columns[k]).reads_categories || column.size() <= parts.size() ||
        column.collision_rate() > 0.05)
      continue;
    Index changes = 0;
    for (std::size_t i = 0; i < parts.codes.size(); ++i) {
      const Index first = firsts[parts.codes[i]];
      changes += std::abs(column.codes[i] - column.codes[first]) > column.size() / 16 ? 1 : 0;
    }
    if (5 * changes < repeats && !is_computed_from(column, parts)) ++steady;
  }
  return repeats >= 20 && steady >= 2;
}

}  // namespace

std::optional<FoundUnits> find_units(std::span<const ColumnEncoding> columns,
                                     const CellValues& cells, std::span<const double> target) {
  constexpr Index most_seeds = 6;
  constexpr Index most_cells = 4'000'000;
  if (std::optional<FoundUnits> named = named_units(columns, cells)) return named;

  // Of a table too large to search, the first rows choose the columns.
  const Index searched =
      std::min(cells.size(), std::max<Index>(most_cells / std::ssize(columns), 1'000));
  const CellValues part{cells.read, {cells.rows.begin(), cells.rows.begin() + searched}};
  std::vector<Levels> all;
  std::vector<Index> seeds;
  for (Index k = 0; k < std::ssize(columns); ++k) {
    all.push_back(levels_of(part.column(k)));
    if (all[k].size() >= fewest_units && all[k].repeated_share() >= least_repeated_share)
      seeds.push_back(k);
  }
  // Between equals, a category is the better key: it is the unit's name.
  std::ranges::stable_sort(seeds, std::greater(), [&](Index k) {
    return std::pair(all[k].size(), encoder_of(columns[k]).reads_categories);
  });
  for (const Index seed : std::span(seeds).first(std::min(std::ssize(seeds), most_seeds))) {
    std::optional<FoundUnits> units = units_from(seed, all, columns);
    if (!units && holds_near_copies(all[seed], all, columns)) units = {{}, {seed}};
    if (!units) continue;
    for (bool is_first = true; const Index k : units->columns) {
      const Levels own = levels_of(cells.column(k));
      units->levels = std::exchange(is_first, false) ? own : crossed(units->levels, own);
    }
    return units;
  }
  if (!holds_near_copies(levels_of(target.first(searched)), all, columns)) return std::nullopt;
  return FoundUnits{levels_of(target)};
}

}  // namespace dubito
