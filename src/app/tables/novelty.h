#pragma once

#include "app/tables/cell_values.h"
#include "encoding/encoding.h"

namespace dubito {

/// Sets each of Novelty's limits so that about one ordinary row in 200 passes it. `groups` has a
/// number for each row; rows that share one are no test of each other.
Novelty learn_novelty(std::span<const ColumnEncoding> columns, const CellValues& cells,
                      std::span<const Index> groups);

}  // namespace dubito
