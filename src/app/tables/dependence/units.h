#pragma once

#include <optional>

#include "app/tables/cell_values.h"
#include "encoding/encoding.h"

namespace dubito {

/// Rows that measure one thing several times: a patient's visits, or a machine's readings.
struct FoundUnits {
  Levels levels{};
  std::vector<Index> columns{};  ///< Those whose values tell the units apart.
  bool is_named = false;         ///< The user or the column's name says that it holds units.
};

/// The units of a column that is named as an identifier. Failing that, those that show
/// as several columns which stay the same together, far more often than chance would have it, or
/// as measurements that hardly change while one column, or the target, stays the same.
std::optional<FoundUnits> find_units(std::span<const ColumnEncoding> columns,
                                     const CellValues& cells, std::span<const double> target);

}  // namespace dubito
