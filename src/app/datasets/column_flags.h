#pragma once

#include <map>
#include <string>
#include <vector>

#include "app/commands.h"

/// What a fit was told of a table's columns, which a later fit from its model must be told too.
namespace dubito {

/// By flag, the exact names of its columns.
using ColumnFlags = std::map<std::string, std::vector<std::string>>;

ColumnFlags column_flags(const FitCommand& command, const std::vector<std::string>& names,
                         const std::string& source);

/// Gives the command its earlier model's flags, for the columns among `names` of which it says
/// nothing itself. Returns those flags, as they would be typed.
std::string inherit_column_flags(FitCommand& command, const std::vector<std::string>& names,
                                 const std::string& source);

}  // namespace dubito
