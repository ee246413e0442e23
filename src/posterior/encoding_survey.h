#pragma once

#include <string>
#include <vector>

#include "core/cells.h"
#include "core/table.h"

/// Deciding what a column holds, and reading it as that.
namespace dubito {

/// The most categories of an input, and the most classes of a target.
inline constexpr Index most_categories = 1000;

/// Leaves room to square a number, and to sum the squares.
inline constexpr double largest_number = 1e100;

enum class Content {
  nothing,
  numbers,
  categories,
  codes,  ///< A few categories of which most are numbers, as in 0, 1, 2, 3+.
  dates,
  identifiers,  ///< Text that seldom repeats: names, serial numbers, sentences.
};

/// Throws for a column of numbers with stray text or in a format that is not read, which would
/// otherwise pass for categories.
Content survey(const Table& table, const Column& column, const MissingCells& missing);

/// The cell as a number, or NaN if it is missing. Throws, with its line, if it is neither.
double number_in(const Table& table, const Column& column, Index row, const MissingCells& missing);

/// Whether the name is one that people give to a row number or a key, as "id" or "PassengerId".
bool is_identifier_name(const std::string& name);

}  // namespace dubito
