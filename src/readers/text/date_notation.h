#pragma once

#include <optional>
#include <vector>

#include "table/cells.h"
#include "table/table.h"

/// Rewriting dates such as 10/03/2024, and times such as 18.00.00, so that they need no convention.
namespace dubito {

/// Whether most of the column's first cells look like dates or times.
bool holds_dates_or_times(const Column& column, const MissingCells& missing);

/// What a column says about the order of its dates.
struct DateEvidence {
  std::vector<DateOrder> orders{};  ///< Those that read the most cells. Empty if no cell needs one.
  std::optional<Index> doubtful_row{};  ///< One that those orders read differently.
  bool are_times = false;               ///< More cells are times with points than are dates.
};

DateEvidence date_evidence(const Column& column);

/// A row such as 59:30, if it and others such as 1:02:10 look like durations and not like a clock.
std::optional<Index> row_of_doubtful_minutes(const Column& column);

/// The latest date, if years of two digits lie on both sides of where their century changes.
std::optional<Index> row_of_doubtful_century(const Column& column, std::optional<DateOrder> order);

/// With ISO 8601 for each date that needs the `order`.
Column with_iso_dates(const Column& column, DateOrder order);

/// With colons in each time that has points.
Column with_colons(const Column& column);

}  // namespace dubito
