#include "posterior/encoding_survey.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <unordered_set>

#include "core/fail.h"
#include "core/text.h"

namespace dubito {
namespace {

using namespace std::string_view_literals;

/// Some cells of a column, and how many different ones there are, up to just past the limit.
struct Tally {
  Index cells = 0;
  Index first_row = 0;
  std::unordered_set<std::string_view> spellings{};

  void add(Index row, std::string_view cell) {
    if (cells++ == 0) first_row = row;
    if (distinct() <= most_categories) spellings.insert(cell);
  }
  [[nodiscard]] Index distinct() const { return std::ssize(spellings); }
};

struct Census {
  Tally numbers{};
  Tally text{};
  Tally formatted{};  ///< Of the text, the cells that are numbers in another format.
  Index dates = 0;
  bool has_fractions = false;
};

Census take_census(const Column& column, const MissingCells& missing) {
  Census census;
  for (Index row = 0; row < column.size(); ++row) {
    const std::string_view cell = column[row];
    if (missing.among_numbers(cell)) continue;
    if (const std::optional<double> number = parse_number(cell)) {
      census.numbers.add(row, cell);
      census.has_fractions = census.has_fractions || *number != std::floor(*number);
      continue;
    }
    census.text.add(row, cell);
    if (is_date_or_time(cell)) ++census.dates;
    if (is_formatted_number(cell)) census.formatted.add(row, cell);
  }
  return census;
}

/// Whether all are a number and then one and the same unit, as in "72 kg".
bool share_a_unit(const std::unordered_set<std::string_view>& cells) {
  const auto unit_of = [](std::string_view cell) {
    const std::size_t end = std::min(cell.find_first_not_of("+-0123456789.,"), cell.size());
    return end == 0 ? ""sv : cell.substr(end);
  };
  const std::string_view unit = unit_of(*cells.begin());
  return !unit.empty() && std::all_of(cells.begin(), cells.end(),
                                      [&](std::string_view cell) { return unit_of(cell) == unit; });
}

[[noreturn]] void fail_not_a_number(const Table& table, const Column& column, Index row) {
  fail("{0}: {1} is not a number. Fix the cell, or pass --missing {1}.", table.place(column, row),
       in_quotes(column[row]));
}

[[noreturn]] void fail_formatted(const Table& table, const Column& column, Index row) {
  fail(
      "{}: {} is not a plain number. Write the column as in 1234.5, with no decimal comma, "
      "thousands separator or unit, or remove it.",
      table.place(column, row), in_quotes(column[row]));
}

}  // namespace

Content survey(const Table& table, const Column& column, const MissingCells& missing) {
  constexpr Index few = 10;
  constexpr Index many = 20;
  const auto [numbers, text, formatted, dates, has_fractions] = take_census(column, missing);
  const Index cells = numbers.cells + text.cells;
  const Index distinct = numbers.distinct() + text.distinct();
  if (cells == 0) return Content::nothing;
  if (text.cells == 0) return Content::numbers;
  if (2 * dates > cells) return Content::dates;
  if (formatted.cells > 1 && 2 * formatted.cells > text.cells) {
    fail_formatted(table, column, formatted.first_row);
  }
  if (text.distinct() > many && share_a_unit(text.spellings)) {
    fail_formatted(table, column, text.first_row);
  }

  if (numbers.cells >= text.cells || numbers.distinct() > std::max(few, text.distinct())) {
    // Text among numbers is a fault, unless there is too much of it to be one.
    if (distinct <= few && text.cells >= 5 && 20 * text.cells >= cells) return Content::codes;
    if (!has_fractions && text.distinct() > many && 10 * text.cells >= cells) {
      return Content::identifiers;
    }
    fail_not_a_number(table, column, text.first_row);
  }
  const bool seldom_repeats = distinct > 2 && 2 * distinct > cells;
  return seldom_repeats || distinct > most_categories ? Content::identifiers : Content::categories;
}

double number_in(const Table& table, const Column& column, Index row, const MissingCells& missing) {
  const std::string_view cell = column[row];
  if (missing.among_numbers(cell)) return std::numeric_limits<double>::quiet_NaN();
  const std::optional<double> number = parse_number(cell);
  if (!number) fail_not_a_number(table, column, row);
  if (std::abs(*number) > largest_number) {
    fail("{0}: {1} is infinite or too large (over {2}). Fix the cell, or pass --missing {1}.",
         table.place(column, row), in_quotes(cell), largest_number);
  }
  return *number;
}

bool is_identifier_name(const std::string& name) {
  static constexpr std::array whole_names{"id"sv,        "index"sv,      "idx"sv,        "row"sv,
                                          "rowid"sv,     "rownames"sv,   "rownum"sv,     "no"sv,
                                          "rownumber"sv, "row_number"sv, "no."sv,        "nr"sv,
                                          "#"sv,         "obs"sv,        "serial no."sv, "...1"sv};
  const std::string lowered = lower_case(name);
  const bool camel_case = name.size() > 2 && (name.ends_with("Id") || name.ends_with("ID")) &&
                          name[name.size() - 3] >= 'a' && name[name.size() - 3] <= 'z';
  return camel_case || lowered.starts_with("unnamed: ") || lowered.starts_with("id_") ||
         lowered.ends_with("_id") || lowered.ends_with(" id") || lowered.ends_with(".id") ||
         std::find(whole_names.begin(), whole_names.end(), lowered) != whole_names.end();
}

}  // namespace dubito
