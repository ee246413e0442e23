#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "app/commands.h"
#include "app/datasets/examples.h"
#include "encoding/learn/learn.h"
#include "table/cells.h"

/// The columns that weigh, group, order, expose or censor a table's rows.
namespace dubito {

struct Role {
  const char* flag;
  std::string ColumnRoles::*column;
  const char* left_out_as;  ///< Why the column is no input; null if it is one.
};

inline constexpr auto every_role =
    std::to_array<Role>({{"--weight", &ColumnRoles::weight, "the rows' weights"},
                         {"--group", &ColumnRoles::group, "the rows' groups"},
                         {"--time", &ColumnRoles::time, nullptr},
                         {"--exposure", &ColumnRoles::exposure, nullptr},
                         {"--censored", &ColumnRoles::censored, "marks of censored rows"}});

/// What the roles' columns hold. Each list has an entry for every row of the table, or is empty if
/// there is no such column. Only the entries of `rows` have a meaning.
struct RowRoles {
  ColumnRoles columns{};      ///< By their exact names.
  std::vector<Index> rows{};  ///< Those that have a target, and no weight of 0.
  std::vector<double> weights{};
  std::vector<double> censored{};
  std::vector<double> times{};
  std::vector<Index> groups{};  ///< From 0, and less than the number of rows.

  /// Gives the examples of those rows their weights and marks of censoring.
  void annotate(Examples& examples, std::span<const Index> of_rows) const;
};

/// The position from 0 of the one column that a flag chooses among the `names` of a table.
Index role_position(std::span<const std::string> names, const std::string& choice,
                    std::string_view flag, const std::string& source);

/// The roles by their exact names.
ColumnRoles resolve_roles(ColumnRoles roles, std::span<const std::string> names,
                          const std::string& source);

/// Checks the command's roles against the `target` of learn_target, and their cells in the `rows`
/// that have one.
RowRoles read_roles(const FitCommand& command, const Table& table, const Encoding& target,
                    std::vector<Index> rows);

/// For every row of the table. Only `rows` are read; the others weigh 0.
std::vector<double> read_weights(const Table& table, const Column& column,
                                 std::span<const Index> rows, const MissingCells& missing);

/// Leaves out the columns that are no inputs, and keeps the time and the exposure as numbers, and
/// the group as a category.
ColumnChoices with_roles(ColumnChoices choices, const ColumnRoles& resolved, const Table& table);

/// Gives a column's role as the reason that it was left out.
void explain_roles(std::vector<LeftOutColumn>& left_out, const ColumnRoles& resolved);

}  // namespace dubito
