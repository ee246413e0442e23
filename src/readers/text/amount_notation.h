#pragma once

#include <memory>
#include <vector>

#include "readers/text/plain_values.h"

/// The decimal mark of amounts is settled as that of bare numbers, with their units set aside.
namespace dubito {

/// Whether the cells are to be read as amounts.
bool is_read_as_amounts(const Column& column, const Expectation& expected,
                        const MissingCells& missing);

struct BareDigits {
  Column column;                 ///< With the signed digits in place of each amount.
  bool has_multipliers = false;  ///< If so, the digits cannot be compared with the column's range.
};

BareDigits without_units(const Column& amounts, const MissingCells& missing);

/// With a decimal point and no groups in each amount and each number.
Column with_plain_amounts(const Column& amounts, DecimalMark mark, const MissingCells& missing);

/// A table in memory, with its amounts rewritten as in a file with commas between its cells. It is
/// copied only if it has any. `expected` may be empty, to let the cells decide.
std::shared_ptr<const Table> with_plain_amounts(std::shared_ptr<const Table> table,
                                                const TableOptions& options,
                                                std::vector<Expectation> expected = {});

}  // namespace dubito
