#include "app/datasets/column_roles.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/fail.h"
#include "core/text.h"
#include "encoding/cells.h"
#include "table/column_choice.h"

namespace dubito {
namespace {

/// The numbers of `rows`, each of which must be `allowed`. A missing cell comes to that as NaN.
std::vector<double> read_numbers(const Table& table, const Column& column,
                                 std::span<const Index> rows, const MissingCells& missing,
                                 NumberFormat format, bool (*allowed)(double),
                                 std::string_view rule) {
  std::vector<double> numbers(table.rows());
  for (const Index row : rows) {
    numbers[row] = number_in(table, column, row, missing, format);
    if (allowed(numbers[row])) continue;
    fail("{}: {}, but {}.", table.place(column, row),
         std::isnan(numbers[row]) ? "the cell is missing" : "found " + column.spelling(row), rule);
  }
  return numbers;
}

std::vector<double> read_times(const Table& table, const Column& column,
                               std::span<const Index> rows, const MissingCells& missing) {
  const bool are_numbers = rows.empty() || column.is_packed() || parse_number(column[rows.front()]);
  return read_numbers(
      table, column, rows, missing, are_numbers ? NumberFormat::plain : NumberFormat::date,
      [](double time) { return std::isfinite(time); },
      "--time needs a date or a number in every row");
}

/// A row whose cell is missing is a group of its own. In a data frame, "NA" is a name.
std::vector<Index> read_groups(const Column& column, const MissingCells& missing,
                               const DataSource& data) {
  const bool match_case = data.table.match_case;
  std::unordered_map<std::string, Index> numbers;
  std::vector<Index> groups(column.size());
  Index count = 0;
  for (Index row = 0; row < column.size(); ++row) {
    const std::string cell = column.spelling(row);
    const bool is_name =
        data.cells && !cell.empty() && !missing.has_spelling(cell) && !parse_number(cell);
    groups[row] = !is_name && missing.among_text(cell)
                      ? count
                      : numbers.try_emplace(match_case ? cell : folded(cell), count).first->second;
    if (groups[row] == count) ++count;
  }
  return groups;
}

void check_against_target(const ColumnRoles& roles, const Encoding& target) {
  const std::vector<std::string> targets = target.target_names();
  for (const Role& role : every_role) {
    const std::string& name = roles.*role.column;
    if (name.empty()) continue;
    if (std::ranges::count(targets, name) > 0) {
      fail("{} and --target both name the column {}. Choose one.", role.flag, in_quotes(name));
    }
    const bool shapes_likelihood =
        role.column == &ColumnRoles::exposure || role.column == &ColumnRoles::censored;
    if (shapes_likelihood && (target.classifies() || targets.size() > 1)) {
      fail("{} is for a regression of one target, but this {}.", role.flag,
           target.classifies() ? "is a classification" : "has several");
    }
  }
}

}  // namespace

void RowRoles::annotate(Examples& examples, std::span<const Index> of_rows) const {
  for (const Index row : of_rows) {
    if (!weights.empty()) examples.weights.push_back(weights[row]);
    if (!censored.empty()) examples.censored.push_back(censored[row]);
  }
}

Index role_position(std::span<const std::string> names, const std::string& choice,
                    std::string_view flag, const std::string& source) {
  const std::vector<Index> positions = choose_columns(names, {&choice, 1}, flag, source);
  if (positions.size() != 1) fail("{} names {} columns, but takes one.", flag, positions.size());
  if (names[positions[0]].empty()) {
    fail("{}: column {} has no name. Name it.", source, positions[0] + 1);
  }
  return positions[0];
}

ColumnRoles resolve_roles(ColumnRoles roles, std::span<const std::string> names,
                          const std::string& source) {
  for (const Role& role : every_role) {
    std::string& name = roles.*role.column;
    if (!name.empty()) name = names[role_position(names, name, role.flag, source)];
  }
  return roles;
}

std::vector<double> read_weights(const Table& table, const Column& column,
                                 std::span<const Index> rows, const MissingCells& missing) {
  return read_numbers(
      table, column, rows, missing, NumberFormat::plain, [](double weight) { return weight >= 0; },
      "a weight must be a number, and not negative");
}

RowRoles read_roles(const FitCommand& command, const Table& table, const Encoding& target,
                    std::vector<Index> rows) {
  RowRoles roles{.columns = resolve_roles(command.roles, table.names(), table.source)};
  check_against_target(roles.columns, target);
  const auto& [weight, group, time, exposure, censored] = roles.columns;
  const MissingCells missing(target.missing);
  if (!weight.empty()) {
    roles.weights = read_weights(table, *table.find(weight), rows, missing);
    std::erase_if(rows, [&](Index row) { return roles.weights[row] == 0; });
    if (rows.empty()) {
      fail("{}: every weight in {} is zero, so there is nothing to fit.", table.source,
           in_quotes(weight));
    }
  }
  if (!group.empty()) {
    roles.groups = read_groups(*table.find(group), missing, command.data);
  }
  if (!time.empty()) roles.times = read_times(table, *table.find(time), rows, missing);
  if (!exposure.empty()) {
    read_numbers(
        table, *table.find(exposure), rows, missing, NumberFormat::plain,
        [](double amount) { return amount > 0; }, "an exposure must be a number above 0");
  }
  if (!censored.empty()) {
    roles.censored = read_numbers(
        table, *table.find(censored), rows, missing, NumberFormat::truth,
        [](double mark) { return mark == 0 || mark == 1; },
        "--censored needs 0 or 1, or yes or no, in every row");
  }
  roles.rows = std::move(rows);
  return roles;
}

ColumnChoices with_roles(ColumnChoices choices, const ColumnRoles& resolved, const Table& table) {
  for (const Role& role : every_role) {
    const std::string& name = resolved.*role.column;
    if (name.empty()) continue;
    const Index position = table.find(name) - table.columns.data();
    const bool is_no_number = std::ranges::count(choices.dropped, position) > 0 ||
                              std::ranges::count(choices.categories, position) > 0;
    if (role.column == &ColumnRoles::exposure && is_no_number) {
      fail("--exposure needs {} as a number, so --drop and --as-category cannot name it.",
           in_quotes(name));
    }
    if (name == resolved.group && name != resolved.time && !choices.by_position) {
      if (std::ranges::count(choices.dropped, position) == 0)
        choices.categories.push_back(position);
    } else if (name != resolved.time && name != resolved.exposure) {
      choices.dropped.push_back(position);
    } else if (!is_no_number) {
      choices.numbers.push_back(position);
    }
  }
  return choices;
}

void explain_roles(std::vector<LeftOutColumn>& left_out, const ColumnRoles& resolved) {
  for (auto& [name, reason] : left_out) {
    if (name == resolved.time) reason = "dropped, but it orders the rows for splits";
    for (const Role& role : every_role) {
      if (role.left_out_as != nullptr && name == resolved.*role.column) reason = role.left_out_as;
    }
  }
}

}  // namespace dubito
