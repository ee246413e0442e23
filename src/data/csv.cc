#include "data/csv.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <map>

#include "core/cells.h"
#include "core/fail.h"
#include "core/text.h"

namespace dubito {
namespace {

bool is_empty(const RecordReader& record) {
  for (Index cell = 0; cell < record.size(); ++cell) {
    if (!record[cell].empty()) return false;
  }
  return true;
}

bool is_ascii(std::string_view cell) {
  return std::all_of(cell.begin(), cell.end(), [](unsigned char byte) { return byte < 0x80; });
}

/// In UTF-8, and with plain spaces for no-break ones, which look the same to whoever typed them.
std::string normalised(std::string_view cell) {
  std::string text;
  for (const char byte : as_utf8(cell)) {
    if (byte == '\xA0' && text.ends_with('\xC2')) {
      text.back() = ' ';
    } else {
      text += byte;
    }
  }
  return std::string(trimmed(text));
}

/// Whether the cell is several numbers with runs of spaces between them.
bool is_aligned_numbers(std::string_view cell) {
  const std::size_t gap = cell.find("  ");
  return gap != std::string_view::npos && parse_number(cell.substr(0, cell.find(' '))) &&
         parse_number(cell.substr(cell.rfind(' ') + 1));
}

[[noreturn]] void fail_without_header(const std::string& source) {
  fail("{} starts with values, not with column names. Add a first line that names each column.",
       source);
}

/// Years, positions and wavelengths are fair names, and they come in order as data seldom does.
bool form_a_series(const std::vector<double>& numbers) {
  const auto none_is = [&](auto out_of_step) {
    return std::adjacent_find(numbers.begin(), numbers.end(), out_of_step) == numbers.end();
  };
  if (numbers.size() >= 8) return none_is(std::greater_equal()) || none_is(std::less_equal());
  return numbers.size() >= 2 && none_is([](double a, double b) { return b != a + 1; });
}

/// Whether the names would pass for a row: every column of numbers has a number for its name.
bool names_look_like_data(const Table& table) {
  const MissingCells missing;
  std::vector<double> numbers;
  for (const Column& column : table.columns) {
    if (const auto number = parse_number(column.name())) {
      numbers.push_back(*number);
    } else if (parse_number(column[0]) && !missing.among_numbers(column.name())) {
      return false;
    }
  }
  return !numbers.empty() && !form_a_series(numbers);
}

}  // namespace

TableReader::TableReader(const std::filesystem::path& path) : records_(path) { read_header(); }

void TableReader::read_header() {
  do {
    if (!records_.next()) fail("{} is empty.", records_.name());
  } while (is_empty(records_));
  header_line_ = records_.line();

  std::map<std::string, Index> positions;
  for (Index cell = 0; cell < records_.size(); ++cell) {
    const std::string& name = names_.emplace_back(normalised(records_[cell]));
    const auto [first, is_new] = positions.emplace(name, cell);
    if (is_new || name.empty()) continue;
    if (parse_number(name)) fail_without_header(records_.name());
    fail("{} line {}: columns {} and {} are both named {}. Rename one of them.", records_.name(),
         header_line_, first->second + 1, cell + 1, in_quotes(name));
  }
}

void TableReader::append_record(Table& table) const {
  if (records_.size() != columns()) {
    const std::string_view advice = columns() == 1 ? "Remove any title above the header."
                                    : records_.size() > columns()
                                        ? "Put quotes around a cell that holds the separator."
                                        : "Add the missing cells, or remove the line.";
    fail("{} line {} has {}, but the header on line {} has {}. {}", table.source, records_.line(),
         counted(records_.size(), "cell"), header_line_, columns(), advice);
  }
  for (Index position = 0; position < columns(); ++position) {
    const std::string_view cell = records_[position];
    Column& column = table.columns[position];
    if (position > 0 && column.name().empty() && !cell.empty()) {
      fail(
          "{} line {}: column {} has no name, but holds {} on line {}. Name the column, or remove "
          "any title above the header.",
          table.source, header_line_, position + 1, in_quotes(cell), records_.line());
    }
    if (is_ascii(cell)) {
      column.push_back(cell);
    } else {
      column.push_back(normalised(cell));
    }
  }
  table.lines.push_back(records_.line());
}

Table TableReader::read(Index most_rows) {
  Table table{.source = records_.name()};
  for (const std::string& name : names_) table.columns.emplace_back(name);
  while (table.rows() < most_rows && records_.next()) append_record(table);
  return table;
}

Table read_table(const std::filesystem::path& path) {
  Table table = TableReader(path).read(std::numeric_limits<Index>::max());
  if (table.rows() == 0) fail("{} has a header but no rows.", table.source);
  if (is_aligned_numbers(table.columns[0][0])) {
    fail("{} separates its columns by spaces. Save it with commas, semicolons or tabs.",
         table.source);
  }
  if (names_look_like_data(table)) fail_without_header(table.source);
  return table;
}

}  // namespace dubito
