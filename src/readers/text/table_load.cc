#include "readers/text/table_load.h"

#include <algorithm>

#include "core/system/resources.h"
#include "readers/text/plain_values.h"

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

/// A little more than the file has if it goes on as it starts, up to what is safe to reserve.
Index likely_rows(const Table& start, std::uintmax_t file_bytes) {
  constexpr double most_cells = 1U << 27U;
  double bytes = 0;
  for (const Column& column : start.columns) {
    for (Index row = 0; row < start.rows(); ++row)
      bytes += static_cast<double>(column[row].size() + 1);
  }
  const double rows =
      1.2 * static_cast<double>(start.rows()) * static_cast<double>(file_bytes) / bytes;
  return static_cast<Index>(std::min(rows, most_cells / static_cast<double>(start.columns.size())));
}

}  // namespace

Table load_table(TableReader& reader, const TableOptions& options, std::span<const Index> verbatim,
                 const std::function<void(const std::string&)>& warn) {
  constexpr Index first_cells = 1 << 16;
  constexpr Index cells_between_checks = 1 << 23;
  const Index columns = reader.columns();
  std::vector<Expectation> expected(columns);
  for (const Index position : verbatim) expected[position].kind = Expectation::Kind::verbatim;
  PlainValues values(options, reader.separator(), std::move(expected));

  const Index first_rows = std::max<Index>(first_cells / columns, 20);
  Table table = reader.read(first_rows);
  require_rows(table);
  if (table.rows() == first_rows) {
    const Index rows = likely_rows(table, reader.file_bytes());
    values.pack_early(table);
    for (Column& column : table.columns) {
      if (column.is_packed()) column.numbers().reserve(rows);
    }
    table.lines.reserve(rows);
  }
  for (Index unchecked = 0; reader.next_row(); unchecked += columns) {
    values.append(table, reader.cells());
    table.lines.push_back(reader.line());
    if (unchecked < cells_between_checks) continue;
    require_room_to_double(table);
    unchecked = 0;
  }
  values.rewrite(table);
  if (const std::string warning = values.warning(); warn && !warning.empty()) warn(warning);
  return table;
}

}  // namespace dubito
