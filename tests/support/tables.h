#pragma once

#include <fmt/format.h>

#include <numeric>
#include <string>
#include <vector>

#include "table/table.h"

namespace dubito {

using Cells = std::vector<std::string>;

/// A table named t.csv with its header on line 1. Each column is its name and then its cells.
inline Table table_of(const std::vector<Cells>& columns) {
  Table table{.source = "t.csv"};
  for (const Cells& cells : columns) {
    Column& column = table.columns.emplace_back(cells.front());
    for (std::size_t row = 1; row < cells.size(); ++row) column.push_back(cells[row]);
  }
  table.lines.resize(columns.front().size() - 1);
  std::iota(table.lines.begin(), table.lines.end(), 2);
  return table;
}

/// The reverse of table_of.
inline std::vector<Cells> cells_of(const Table& table) {
  std::vector<Cells> columns;
  for (const Column& column : table.columns) {
    Cells& cells = columns.emplace_back(1, column.name());
    for (Index row = 0; row < column.size(); ++row) cells.push_back(column.spelling(row));
  }
  return columns;
}

/// A column whose cell in each row is what `cell(row)` prints as.
template <class Function>
Cells column_of(const std::string& name, int rows, const Function& cell) {
  Cells cells{name};
  for (int row = 0; row < rows; ++row) cells.push_back(fmt::format("{}", cell(row)));
  return cells;
}

inline std::vector<Index> all_rows(const Table& table) {
  std::vector<Index> rows(table.rows());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

}  // namespace dubito
