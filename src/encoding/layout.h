#pragma once

#include <string>
#include <vector>

#include "encoding/encoding.h"

/// The names of a table's columns, in their order.
namespace dubito {

inline std::vector<std::string> input_names(const Encoding& encoding) {
  std::vector<std::string> names;
  names.reserve(encoding.columns.size());
  for (const ColumnEncoding& column : encoding.columns) names.push_back(column.name);
  return names;
}

/// The usual layout, which is not stored.
inline std::vector<std::string> inputs_and_targets(const Encoding& encoding) {
  std::vector<std::string> names = input_names(encoding);
  for (const TargetEncoding& target : encoding.targets) names.push_back(target.name);
  return names;
}

/// With those that were left out.
inline std::vector<std::string> training_columns(const Encoding& encoding) {
  return encoding.layout.empty() ? inputs_and_targets(encoding) : encoding.layout;
}

}  // namespace dubito
