#include "posterior/encoding_names.h"

#include "core/cells.h"

namespace dubito {

NameIndex::NameIndex(std::span<const std::string> names) {
  for (Index position = 0; position < std::ssize(names); ++position) {
    by_text_.emplace(names[position], position);
    if (const auto number = parse_number(names[position])) by_value_.emplace(*number, position);
  }
}

std::optional<Index> NameIndex::find(std::string_view cell) const {
  if (const auto found = by_text_.find(cell); found != by_text_.end()) return found->second;
  const std::optional<double> number = parse_number(cell);
  const auto found = number ? by_value_.find(*number) : by_value_.end();
  if (found == by_value_.end()) return std::nullopt;
  return found->second;
}

}  // namespace dubito
