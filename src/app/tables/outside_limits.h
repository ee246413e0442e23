#pragma once

#include "app/tables/cell_values.h"
#include "encoding/encoding.h"

namespace dubito {

/// Sets each of OutsideLimits's limits so that about one ordinary row in 200 passes it. `groups`
/// has a number for each row; rows that share one are no test of each other.
OutsideLimits learn_outside_limits(std::span<const ColumnEncoding> columns, const CellValues& cells,
                                   std::span<const Index> groups);

}  // namespace dubito
