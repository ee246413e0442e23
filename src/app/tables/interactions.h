#pragma once

#include "app/tables/cell_values.h"
#include "app/tables/responses.h"
#include "encoding/encoding.h"

namespace dubito {

/// The commonest levels of the category in `column`, in order, if they differ in another column's
/// slope or in their noise. Else none: an effect that adds says all there is.
std::vector<double> interacting_levels(std::span<const ColumnEncoding> columns, Index column,
                                       const CellValues& cells, const Responses& responses,
                                       bool classifies);

}  // namespace dubito
