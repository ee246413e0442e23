#pragma once

#include <functional>
#include <span>
#include <string>

#include "readers/text/csv.h"

namespace dubito {

/// The rest of the reader's rows, to learn from: numbers and dates are in plain notation, and
/// columns of numbers are packed, but for the `verbatim` ones. There must be rows.
Table load_table(TableReader& reader, const TableOptions& options,
                 std::span<const Index> verbatim = {},
                 const std::function<void(const std::string&)>& warn = {});

}  // namespace dubito
