#pragma once

#include <span>

#include "app/tables/responses.h"

namespace dubito {

/// Makes a column of dates or times a calendar, with those of the day, the week and the year that
/// its `values` can teach. It stays a plain number if there are none.
void learn_cycles(ColumnEncoding& column, std::span<const double> values,
                  const Responses& responses);

}  // namespace dubito
