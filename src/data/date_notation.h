#pragma once

#include <optional>
#include <vector>

#include "core/cells.h"
#include "core/table.h"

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

/// With ISO 8601 for each date that needs the `order`.
Column with_iso_dates(const Column& column, DateOrder order);

/// With colons in each time that has points.
Column with_colons(const Column& column);

}  // namespace dubito
