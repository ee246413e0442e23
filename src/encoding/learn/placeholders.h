#pragma once

#include <optional>
#include <span>
#include <vector>

#include "encoding/learn/learn.h"
#include "table/table.h"

/// Numbers such as -999, which many tables write in place of a missing cell.
namespace dubito {

/// A repeated extreme such as -200 or 9999 that stands apart from the other values.
std::optional<double> likely_placeholder(std::span<const double> values, double lowest,
                                         double highest);

/// Those of the table that are safe to read as missing in every column, now and at prediction.
/// `target` is from learn_target.
std::vector<double> clear_placeholders(const Table& table, const Encoding& target,
                                       const ColumnChoices& choices);

}  // namespace dubito
