#pragma once

#include "encoding/cells.h"
#include "table/cells.h"
#include "table/table.h"

/// Deciding what a column holds.
namespace dubito {

/// The most categories of an imported network's input, and the most spellings that a survey counts.
inline constexpr Index most_categories = 1000;

enum class Content {
  nothing,
  numbers,
  amounts,  ///< Numbers with a currency, a unit or a multiplier; see `unit_of`.
  truths,   ///< Yes and no, or true and false.
  dates,
  times,
  unread_dates,  ///< Dates or times in a notation that is not plain.
  categories,
  codes,        ///< A few categories of which most are numbers, as in 0, 1, 2, 3+.
  identifiers,  ///< Text that nearly never repeats: names, serial numbers.
  free_text,    ///< Sentences.
};

/// Throws for a column of numbers with stray text or in a format that is not read, which would
/// otherwise pass for categories.
Content survey(const Table& table, const Column& column, const MissingCells& missing);

/// Of the cells in `rows` that are not missing. The column must not be packed.
Spellings spellings_in(const Column& column, std::span<const Index> rows,
                       const MissingCells& missing);

/// Whether at least a quarter of the cells share their value with another.
bool repeat_usefully(const Spellings& spellings);

}  // namespace dubito
