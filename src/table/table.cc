#include "table/table.h"

#include <cmath>
#include <limits>

#include "core/fail.h"
#include "core/text.h"

namespace dubito {

std::size_t Column::bytes() const {
  return text_.size() + ends_.size() * sizeof(std::uint32_t) + numbers_.size() * sizeof(double);
}

std::string Column::spelling(Index row) const {
  if (!is_packed_) return std::string((*this)[row]);
  return std::isnan(numbers_[row]) ? "" : fmt::format("{}", numbers_[row]);
}

Column Column::as_text() const {
  Column text(name_);
  for (Index row = 0; row < size(); ++row) text.push_back(spelling(row));
  return text;
}

void Column::push_back(std::string_view cell) {
  if (text_.size() + cell.size() > std::numeric_limits<std::uint32_t>::max()) {
    fail("column {} holds over 4 GB of text. Remove it, or use fewer rows.", in_quotes(name_));
  }
  text_ += cell;
  ends_.push_back(static_cast<std::uint32_t>(text_.size()));
}

std::vector<std::string> Table::names() const {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Column& column : columns) names.push_back(column.name());
  return names;
}

const Column* Table::find(std::string_view name) const {
  for (const Column& column : columns) {
    if (column.name() == name) return &column;
  }
  return nullptr;
}

std::string Table::place(const Column& column, Index row) const {
  return fmt::format("{} {} {}, column {}", source, line_word, lines[row],
                     in_quotes(column.name()));
}

}  // namespace dubito
