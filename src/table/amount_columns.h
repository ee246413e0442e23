#pragma once

#include <string>

#include "table/cells.h"
#include "table/table.h"

/// Telling a column of amounts from one of codes, and finding its unit.
namespace dubito {

/// Whether any cell has the form of an amount, as codes may have too.
bool has_any_amount(const Column& column);

/// Whether the column is meant as amounts, consistent or not. A few levels that are not all in one
/// unit, such as 512GB and 1TB, are categories instead.
bool holds_amounts(const Column& column, const MissingCells& missing);

/// The unit in which `parse_amount` reads every cell of such a column. Throws, with the line, if
/// there is none.
std::string unit_of(const Table& table, const Column& column, const MissingCells& missing);

}  // namespace dubito
