#include "app/tables/dependence/dependence.h"

#include <map>

#include "app/datasets/holdout_split.h"
#include "app/tables/dependence/copies.h"

namespace dubito {
namespace {

/// A copy with another group, weight or mark of censoring is a row of its own.
std::vector<Index> originals_of(const Encoding& encoding, const TableRows& rows) {
  std::vector<ColumnEncoding> columns;
  std::vector<Index> numbers;
  for (Index k = 0; k < std::ssize(encoding.columns); ++k) {
    if (encoding.columns[k].is_optional) continue;
    columns.push_back({.name = {}, .kind = encoding.columns[k].kind});
    numbers.push_back(k);
  }
  const CellValues cells{[&](Index row, Index k) { return rows.cells.read(row, numbers[k]); },
                         rows.cells.rows};
  std::vector<Index> originals = find_originals(columns, cells, rows.targets);
  if (rows.roles == nullptr) return originals;
  const auto roles_of = [&](Index i) {
    const auto own = [&](const auto& all) { return all.empty() ? 0 : all[cells.rows[i]]; };
    return std::tuple(originals[i], own(rows.roles->groups), own(rows.roles->weights),
                      own(rows.roles->censored));
  };
  std::map<decltype(roles_of(0)), Index> firsts;
  for (Index i = 0; i < cells.size(); ++i) {
    if (roles_of(i) != roles_of(originals[i]))
      originals[i] = firsts.try_emplace(roles_of(i), i).first->second;
  }
  return originals;
}

FoundUnits given_units(const Encoding& encoding, const CellValues& cells, const RowRoles& roles) {
  std::vector<double> groups;
  groups.reserve(cells.rows.size());
  for (const Index row : cells.rows) groups.push_back(static_cast<double>(roles.groups[row]));
  FoundUnits units{.levels = levels_of(groups), .is_named = true};
  for (Index k = 0; k < std::ssize(encoding.columns); ++k) {
    if (encoding.columns[k].is_optional) units.columns = {k};
  }
  return units;
}

/// Whether two rows of a unit hardly ever differ in the target, against any two rows.
bool fixes_target(const Levels& units, const std::vector<double>& target) {
  const Levels targets = levels_of(target);
  const double within = units.collision_rate();
  return within > 0 && 1 - crossed(units, targets).collision_rate() / within <
                           0.02 * (1 - targets.collision_rate());
}

}  // namespace

RowDependence find_dependence(const Encoding& encoding, const TableRows& rows) {
  RowDependence found{.originals = originals_of(encoding, rows)};
  std::vector<double> first_target;
  for (Index i = 0; i < rows.cells.size(); ++i) {
    if (found.originals[i] != i) continue;
    found.distinct.push_back(i);
    first_target.push_back(rows.targets[i * encoding.targets.size()]);
  }
  const CellValues cells = rows.cells.pick(found.distinct);
  const bool is_given = rows.roles != nullptr && !rows.roles->groups.empty();
  found.units = is_given ? given_units(encoding, cells, *rows.roles)
                         : find_units(encoding.columns, cells, first_target);
  if (!found.units) return found;
  found.fixes_target = fixes_target(found.units->levels, first_target);

  // A category that decides the target is what there is to learn.
  const std::vector<Index>& keys = found.units->columns;
  const bool is_lookup = found.fixes_target && !found.units->is_named && keys.size() == 1 &&
                         encoding.columns[keys[0]].reads_categories();
  if (is_lookup)
    return {.originals = std::move(found.originals), .distinct = std::move(found.distinct)};
  return found;
}

std::vector<Index> related_rows(const Encoding& encoding, const TableRows& rows, Index all_rows) {
  const RowDependence found = find_dependence(encoding, rows);
  const std::vector<Index>& numbers = rows.cells.rows;
  std::vector<Index> groups = every_row(all_rows);
  std::vector<Index> firsts(found.units ? found.units->levels.size() : 0, -1);
  for (std::size_t i = 0; found.units && i < found.distinct.size(); ++i) {
    Index& first = firsts[found.units->levels.codes[i]];
    if (first < 0) first = numbers[found.distinct[i]];
    groups[numbers[found.distinct[i]]] = first;
  }
  for (std::size_t i = 0; i < numbers.size(); ++i)
    groups[numbers[i]] = groups[numbers[found.originals[i]]];
  return groups;
}

}  // namespace dubito
