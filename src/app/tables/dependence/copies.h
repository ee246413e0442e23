#pragma once

#include "app/tables/cell_values.h"
#include "encoding/encoding.h"

namespace dubito {

/// For each row, the position of the first row that it is a copy of, or else its own. Rows that tie
/// by chance are no copies. `targets` is [rows, targets].
std::vector<Index> find_originals(std::span<const ColumnEncoding> columns, const CellValues& cells,
                                  std::span<const double> targets);

}  // namespace dubito
