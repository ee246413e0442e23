#include "encoding/learn/survey.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/fail.h"
#include "core/text.h"
#include "table/amount_columns.h"
#include "table/dates.h"

namespace dubito {
namespace {

/// As many spellings as tell what sort of cells a column has.
constexpr Index most_tallied = 1000;

enum class Sort { missing, whole, fraction, formatted, date, time, unread_date, text };

Sort sort_of(std::string_view cell, const MissingCells& missing) {
  if (missing.among_numbers(cell)) return Sort::missing;
  if (const std::optional<double> number = parse_number(cell)) {
    return *number == std::floor(*number) ? Sort::whole : Sort::fraction;
  }
  if (parse_date(cell)) return Sort::date;
  if (parse_time(cell)) return Sort::time;
  if (is_date_or_time(cell)) return Sort::unread_date;
  return is_formatted_number(cell) ? Sort::formatted : Sort::text;
}

/// Some cells of a column, and their spellings up to just past the limit.
struct Tally {
  Index cells = 0;
  Index first_row = 0;
  Spellings spellings{};

  void add(Index row, std::string_view cell, Index count) {
    if (cells == 0) first_row = row;
    cells += count;
    if (distinct() <= most_tallied) spellings[cell] += count;
  }
  [[nodiscard]] Index distinct() const { return std::ssize(spellings); }
};

struct Census {
  Tally numbers{};
  Tally text{};

  // Of the text.
  Tally formatted{};  ///< The cells that are numbers in another format.
  Index dates = 0;
  Index times = 0;
  Index unread_dates = 0;

  bool has_fractions = false;

  /// Counts the cells of one spelling, of which the first is in `row`.
  void add(Index row, std::string_view cell, Index count, const MissingCells& missing) {
    const Sort sort = sort_of(cell, missing);
    if (sort == Sort::missing) return;
    (sort == Sort::whole || sort == Sort::fraction ? numbers : text).add(row, cell, count);
    has_fractions = has_fractions || sort == Sort::fraction;
    if (sort == Sort::formatted) formatted.add(row, cell, count);
    if (sort == Sort::date) dates += count;
    if (sort == Sort::time) times += count;
    if (sort == Sort::unread_date) unread_dates += count;
  }
};

/// While there are few spellings, each is looked at only once.
Census take_census(const Column& column, const MissingCells& missing) {
  Spellings counts;
  std::vector<Index> first_rows;
  Index row = 0;
  for (; row < column.size() && std::ssize(counts) <= most_tallied; ++row) {
    if (counts[column[row]]++ == 0) first_rows.push_back(row);
  }
  Census census;
  for (const Index first : first_rows)
    census.add(first, column[first], counts[column[first]], missing);
  for (; row < column.size(); ++row) census.add(row, column[row], 1, missing);
  return census;
}

/// Whether most are of five words or more, and many occur only once, unlike a survey's answers.
bool are_sentences(const Spellings& spellings) {
  Index sentences = 0;
  Index singles = 0;
  for (const auto& [spelling, count] : spellings) {
    if (std::ranges::count(spelling, ' ') >= 4) ++sentences;
    if (count == 1) ++singles;
  }
  return 2 * sentences > std::ssize(spellings) && singles > 2 &&
         3 * singles >= std::ssize(spellings);
}

[[noreturn]] void fail_not_a_number(const Table& table, const Column& column, Index row) {
  fail(
      "{0}: {1} is not a number. Fix the cell, or pass --missing {1}. If the column holds names, "
      "pass --as-category or --drop.",
      table.place(column, row), in_quotes(column[row]));
}

[[noreturn]] void fail_formatted(const Table& table, const Column& column, Index row) {
  fail(
      "{}: {} is not a plain number. Write the column as in 1234.5, or all in one unit or "
      "currency, or pass --as-category or --drop.",
      table.place(column, row), in_quotes(column[row]));
}

}  // namespace

Content survey(const Table& table, const Column& column, const MissingCells& missing) {
  constexpr Index few = 10;
  constexpr Index many = 20;
  if (column.is_packed()) {
    const auto is_missing = [&](double value) {
      return std::isnan(value) || missing.has_number(value);
    };
    return std::ranges::all_of(column.numbers(), is_missing) ? Content::nothing : Content::numbers;
  }
  const auto [numbers, text, formatted, dates, times, unread_dates, has_fractions] =
      take_census(column, missing);
  const Index cells = numbers.cells + text.cells;
  const Index distinct = numbers.distinct() + text.distinct();
  if (cells == 0) return Content::nothing;
  if (text.cells == 0) return Content::numbers;
  if (2 * dates > cells) return Content::dates;
  if (2 * times > cells) return Content::times;
  if (2 * (dates + times + unread_dates) > cells) return Content::unread_dates;
  if (distinct <= many) {
    Spellings all = text.spellings;
    all.insert(numbers.spellings.begin(), numbers.spellings.end());
    if (are_truths(all)) return Content::truths;
  }
  if (holds_amounts(column, missing)) return Content::amounts;
  if (formatted.cells > 1 && 2 * formatted.cells > text.cells) {
    fail_formatted(table, column, formatted.first_row);
  }

  if (numbers.cells >= text.cells || numbers.distinct() > std::max<Index>(2, text.distinct())) {
    // Text among numbers is a fault, unless there is too much of it to be one.
    if (distinct <= few && text.cells >= 5 && 20 * text.cells >= cells) return Content::codes;
    if (has_fractions || text.distinct() <= many || 10 * text.cells < cells) {
      fail_not_a_number(table, column, text.first_row);
    }
  }
  std::vector<Index> rows(column.size());
  std::iota(rows.begin(), rows.end(), 0);
  const Spellings spellings = spellings_in(column, rows, missing);
  if (are_sentences(spellings)) return Content::free_text;
  if (repeat_usefully(spellings)) return Content::categories;
  // Titles and names have words in common. One word may be a key, unless its script has no spaces.
  const auto phrases = std::ranges::count_if(spellings, [](const auto& entry) {
    return entry.first.find(' ') != std::string_view::npos || !is_ascii(entry.first);
  });
  return 2 * phrases > std::ssize(spellings) ? Content::free_text : Content::identifiers;
}

bool repeat_usefully(const Spellings& spellings) {
  Index cells = 0;
  Index shared = 0;
  for (const auto& [spelling, count] : spellings) {
    cells += count;
    if (count > 1) shared += count;
  }
  return spellings.size() <= 2 || 4 * shared >= cells;
}

Spellings spellings_in(const Column& column, std::span<const Index> rows,
                       const MissingCells& missing) {
  Spellings spellings;
  for (const Index row : rows) ++spellings[column[row]];
  std::erase_if(spellings, [&](const auto& entry) { return missing.among_text(entry.first); });
  return spellings;
}

}  // namespace dubito
