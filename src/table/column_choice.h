#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dubito/tensor.h"

namespace dubito {

/// The positions from 0 of the columns that a `flag` chooses among the `names` of the table
/// `source`. Each choice is a name, else a position from 1, else several of those between commas.
/// A name may differ in case or spaces if no other column comes as close.
std::vector<Index> choose_columns(std::span<const std::string> names,
                                  std::span<const std::string> choices, std::string_view flag,
                                  const std::string& source);

/// The name of the column at a position from 0, in a table that has no header: "column1", ...
std::string name_by_position(Index position);

}  // namespace dubito
