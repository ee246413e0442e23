#include "data/table_load.h"

#include <algorithm>

#include "core/resources.h"
#include "core/text.h"
#include "data/plain_values.h"

namespace dubito {
namespace {

/// Growing the columns, and then encoding them, takes about as much again as the table holds.
void require_room_to_double(const Table& table) {
  constexpr double never_too_much = 64 << 20U;
  auto bytes = static_cast<double>(table.lines.size() * sizeof(Index));
  for (const Column& column : table.columns) bytes += static_cast<double>(column.bytes());
  if (bytes < never_too_much) return;
  require_memory(
      bytes, "reading beyond line " + std::to_string(table.lines.back()) + " of " + table.source,
      "Use fewer rows or columns.");
}

}  // namespace

Table load_table(TableReader& reader, const TableOptions& options,
                 std::span<const Index> verbatim) {
  constexpr Index first_cells = 1 << 16;
  constexpr Index cells_between_checks = 1 << 23;
  const Index columns = reader.columns();
  std::vector<Expectation> expected(columns);
  for (const Index position : verbatim) expected[position].kind = Expectation::Kind::verbatim;
  PlainValues values(options, reader.separator(), std::move(expected));

  const Index first_rows = std::max<Index>(first_cells / columns, 20);
  Table table = reader.read(first_rows);
  require_rows(table);
  if (table.rows() == first_rows) values.pack_early(table);
  for (Index unchecked = 0; reader.next_row(); unchecked += columns) {
    for (Index position = 0; position < columns; ++position) {
      values.append(table, position, reader.cell(position));
    }
    table.lines.push_back(reader.line());
    if (unchecked < cells_between_checks) continue;
    require_room_to_double(table);
    unchecked = 0;
  }
  values.rewrite(table);
  return table;
}

}  // namespace dubito
