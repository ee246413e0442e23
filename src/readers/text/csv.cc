#include "readers/text/csv.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <utility>

#include "core/fail.h"
#include "core/text.h"
#include "table/column_choice.h"

namespace dubito {
namespace {

using namespace std::string_view_literals;

template <class Cells>
Index up_to_last_filled(const Cells& cells) {
  Index count = std::ssize(cells);
  while (count > 0 && cells[count - 1].empty()) --count;
  return count;
}

bool is_label_of_totals(std::string_view cell) {
  static constexpr std::array labels{"total"sv, "totals"sv, "grand total"sv,
                                     "sum"sv,   "summe"sv,  "gesamt"sv};
  if (is_digit(cell.back())) return false;
  if (cell.ends_with(':')) cell.remove_suffix(1);
  const auto same_letter = [](char given, char small) {
    return given == small || (small != ' ' && given == small - 'a' + 'A');
  };
  return std::ranges::any_of(
      labels, [&](std::string_view label) { return std::ranges::equal(cell, label, same_letter); });
}

/// As where files were joined. Names that are numbers may come again as a row by chance.
bool repeats(std::span<const std::string> names, std::span<const std::string_view> cells) {
  return names.size() > 1 && std::ranges::equal(names, cells) &&
         std::ranges::any_of(names, [](const std::string& name) {
           return !name.empty() && kind_of(name) == CellKind::text;
         });
}

}  // namespace

TableReader::TableReader(const std::filesystem::path& path, const TableOptions& options,
                         std::span<const std::string> expected)
    : records_(path, options, expected) {
  std::error_code is_no_file;
  const std::uintmax_t bytes = std::filesystem::file_size(path, is_no_file);
  if (!is_no_file) file_bytes_ = bytes;
  const TypedRows* typed = records_.typed();
  const bool has_names = typed != nullptr && typed->has_names();
  const Sample sample = sample_of(records_, typed != nullptr ? ',' : options.separator, expected);
  separator_ = sample.separator;
  header_ = find_header(sample, has_names ? 1 : options.header, expected, source());
  if (has_names) header_.position.line = 0;  // So that the rows count from 1.
  records_.start_at(header_.position, separator_);
  if (!next_record()) fail("{} is empty.", source());
  header_.position.line = records_.line();
  skipped_ = {.titles = header_.title_lines};
  if (has_header()) {
    read_names();
  } else {
    name_by_positions(sample);
    has_looked_ahead_ = true;
    if (skipped_.titles == 0) {
      skipped_.empty_rows = records_.line() - sample.start.line;
      skipped_.first_empty_row = sample.start.line;
    }
  }
  least_cells_ = up_to_last_filled(names_);
}

void TableReader::read_names() {
  names_.assign(records_.cells().begin(), records_.cells().end());
  if (header_.kind == Header::Kind::names_after_row_labels) names_.emplace(names_.begin());
  if (header_.kind == Header::Kind::names_after_hash) names_.erase(names_.begin());
  std::map<std::string_view, Index> positions;
  for (Index column = 0; column < columns(); ++column) {
    const auto [first, is_new] = positions.emplace(names_[column], column);
    if (is_new || names_[column].empty()) continue;
    fail(
        "{} line {}: columns {} and {} are both named {}. Rename one of them, or pass --header 0 "
        "if the line is a row.",
        source(), records_.line(), first->second + 1, column + 1, in_quotes(names_[column]));
  }
}

void TableReader::name_by_positions(const Sample& sample) {
  Index used = up_to_last_filled(records_.cells());
  for (const SampleRecord& record : sample.records) {
    used = std::max(used, up_to_last_filled(record.cells));
  }
  for (Index column = 0; column < records_.size(); ++column) {
    names_.push_back(column < used ? name_by_position(column) : "");
  }
}

bool TableReader::next_record() {
  Index empty_rows = 0;
  Index first_empty_row = 0;
  while (records_.next()) {
    if (columns() == 1) {
      blank_rows_ = records_.blank_lines();
    } else {
      if (empty_rows == 0) first_empty_row = records_.first_blank_line();
      empty_rows += records_.blank_lines();
    }
    if (records_.size() == 1 && records_[0] == "```") continue;  // Copied from Markdown.
    // In a table of one column, "" is how a missing cell is written.
    if (up_to_last_filled(records_.cells()) > 0 || (columns() == 1 && records_.size() == 1)) {
      if (skipped_.empty_rows == 0) skipped_.first_empty_row = first_empty_row;
      skipped_.empty_rows += empty_rows;
      return true;
    }
    if (empty_rows++ == 0) first_empty_row = records_.line();
  }
  return false;
}

bool TableReader::next_row() {
  if (!std::exchange(has_looked_ahead_, false) && !next_record()) return false;
  if (blank_rows_ > 0) {
    line_ = records_.line() - blank_rows_--;
    cells_ = {&blank_cell_, 1};
    has_looked_ahead_ = true;
    return true;
  }
  line_ = records_.line();
  cells_ = records_.cells();
  if (holds_totals()) {
    skipped_.totals = line_;
    return false;
  }
  check_length();
  if (has_header() && repeats(names_, cells_)) {
    fail("{} line {} repeats the header. Remove it.", source(), line_);
  }
  return true;
}

/// Whether the row is the last one, and the only one that starts with "Total" or the like.
bool TableReader::holds_totals() {
  const auto label = std::ranges::find_if_not(cells_, &std::string_view::empty);
  if (totals_are_rows_ || label == cells_.end() || !is_label_of_totals(*label)) return false;
  totals_are_rows_ = true;
  held_text_.assign(cells_.begin(), cells_.end());
  held_cells_.assign(held_text_.begin(), held_text_.end());
  cells_ = held_cells_;
  has_looked_ahead_ = next_record();
  return !has_looked_ahead_;
}

void TableReader::check_length() const {
  const Index count = std::ssize(cells_);
  if (count == columns() || (count >= least_cells_ && up_to_last_filled(cells_) <= columns()))
    return;
  fail(
      "{} line {} has {}, but the {} on line {} has {}. {}; --separator and --header say how to "
      "read the file.",
      source(), line_, counted(count, "cell"), has_header() ? "header" : "first row",
      header_.position.line, columns(),
      count > columns() ? "Put quotes around a cell that holds the separator"
                        : "Add the missing cells, or remove the line");
}

Table TableReader::read(Index most_rows) {
  Table table{.source = source(), .has_header = has_header()};
  for (const std::string& name : names_) table.columns.emplace_back(name);
  while (table.rows() < most_rows && next_row()) {
    for (Index column = 0; column < columns(); ++column) {
      table.columns[column].push_back(column < std::ssize(cells_) ? cells_[column] : "");
    }
    table.lines.push_back(line_);
  }
  return table;
}

Table read_table(const std::filesystem::path& path, const TableOptions& options) {
  Table table = TableReader(path, options).read(std::numeric_limits<Index>::max());
  require_rows(table);
  return table;
}

void require_rows(const Table& table) {
  if (table.rows() == 0) fail("{} has a header but no rows.", table.source);
}

}  // namespace dubito
