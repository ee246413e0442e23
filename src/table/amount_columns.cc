#include "table/amount_columns.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>

#include "core/fail.h"
#include "core/text.h"
#include "table/amounts.h"

namespace dubito {
namespace {

bool is_bare_number(std::string_view cell) {
  return parse_number(cell, DecimalMark::point) || parse_number(cell, DecimalMark::comma);
}

/// Of a column's first spellings that are no bare numbers, each counted once.
struct Evidence {
  Index cells = 0;  ///< That have one of those spellings.
  Index spellings = 0;
  Index known = 0;
  Index suffixed = 0;
  Index prefixed = 0;
  Index fractions = 0;
  Index bare_cells = 0;
  std::set<std::string> units{};

  void add(std::string_view cell) {
    ++spellings;
    const std::optional<Amount> amount = split_amount(cell);
    if (!amount) return;
    using Kind = Amount::Kind;
    ++(amount->kind == Kind::known ? known : amount->kind == Kind::suffixed ? suffixed : prefixed);
    if (amount->digits.find_first_of(".,") != std::string_view::npos) ++fractions;
    units.insert(folded_unit(amount->unit));
  }
  [[nodiscard]] bool are_most(Index count) const { return 2 * count > spellings; }
};

Evidence evidence_of(const Column& column, const MissingCells& missing) {
  constexpr Index enough = 2000;
  Evidence evidence;
  std::unordered_set<std::string_view> seen;
  for (Index row = 0; row < column.size() && evidence.spellings < enough; ++row) {
    const std::string_view cell = column[row];
    if (!seen.contains(cell)) {
      if (missing.among_numbers(cell)) continue;
      if (is_bare_number(cell)) {
        ++evidence.bare_cells;
        continue;
      }
      seen.insert(cell);
      evidence.add(cell);
    }
    ++evidence.cells;
  }
  return evidence;
}

/// How many cells are written in some way, and the first of them.
struct Tally {
  Index cells = 0;
  Index first_row = 0;

  void add(Index row) {
    if (cells++ == 0) first_row = row;
  }
};

[[noreturn]] void fail_mixed(const Table& table, const Column& column, Index row, Index other) {
  fail(
      "{}: {} is not in the same unit as {} on {} {}. Write the column in one unit, or pass "
      "--as-category or --drop.",
      table.place(column, row), in_quotes(column[row]), in_quotes(column[other]), table.line_word,
      table.lines[other]);
}

}  // namespace

bool has_any_amount(const Column& column) {
  for (Index row = 0; !column.is_packed() && row < column.size(); ++row) {
    const std::string_view cell = column[row];
    const bool is_plain = cell.empty() || (is_digit(cell.front()) && is_digit(cell.back()) &&
                                           cell.find('m') == std::string_view::npos);
    if (!is_plain && split_amount(cell)) return true;
  }
  return false;
}

bool holds_amounts(const Column& column, const MissingCells& missing) {
  constexpr Index many = 20;
  if (!has_any_amount(column)) return false;
  const Evidence evidence = evidence_of(column, missing);
  const auto& [cells, spellings, known, suffixed, prefixed, fractions, bare_cells, units] =
      evidence;
  if (cells < 2 || units.empty()) return false;
  const bool seldom_repeats = 2 * spellings > cells;
  const bool are_levels = spellings <= many && !seldom_repeats;
  const bool is_consistent = units.size() == 1 && known + suffixed + prefixed == spellings;
  if (are_levels && !is_consistent) return false;
  if (evidence.are_most(known) || (is_consistent && known > 0)) return true;

  // Other text is a unit only if the numbers behave as measurements.
  const bool are_measured = evidence.are_most(fractions);
  if (evidence.are_most(prefixed)) return are_measured && seldom_repeats && units.size() <= 3;
  if (!evidence.are_most(known + suffixed) || bare_cells > cells) return false;
  if (units.size() == 1) {
    const std::string& unit = *units.begin();
    const bool is_letter_of_unit = unit == "m" || unit == "g" || unit == "s" || unit == "h";
    return are_measured || is_letter_of_unit || spellings > many ||
           (seldom_repeats && unit.size() > 2);
  }
  const auto is_word = [](const std::string& unit) { return unit.size() > 2; };
  const bool have_few_units =
      units.size() <= 3 && (known > 0 || std::ranges::all_of(units, is_word));
  return (are_measured && seldom_repeats) || (have_few_units && spellings > many);
}

std::string unit_of(const Table& table, const Column& column, const MissingCells& missing) {
  std::map<std::string, Tally> units;
  std::set<int> powers;
  Tally bare;
  for (Index row = 0; row < column.size(); ++row) {
    const std::string_view cell = column[row];
    if (missing.among_numbers(cell)) continue;
    if (const std::optional<Amount> amount = split_amount(cell)) {
      units[folded_unit(amount->unit)].add(row);
      powers.insert(power_of(amount->multiplier));
    } else if (const std::optional<double> number = parse_number(cell); !number) {
      fail(
          "{0}: {1} is not an amount, as the others of the column are. Fix the cell, or pass "
          "--missing {1}. If the column holds names, pass --as-category or --drop.",
          table.place(column, row), in_quotes(cell));
    } else if (*number != 0) {
      bare.add(row);
    }
  }
  const auto commonest =
      std::ranges::max_element(units, {}, [](const auto& entry) { return entry.second.cells; });
  const Tally usual = commonest->second;
  units.erase(commonest);
  if (!units.empty()) fail_mixed(table, column, units.begin()->second.first_row, usual.first_row);

  // K alone may be kelvin, and a few bare numbers beside it may have lost theirs. Beside 12%, 0.5
  // may be a fraction.
  const std::optional<Amount> found = split_amount(column[usual.first_row]);
  const Amount& first = found.value();
  const bool is_count = first.unit == unit_one;
  if (is_count && (powers.size() > 1 || 20 * bare.cells > usual.cells)) return first.unit;
  if (bare.cells > (is_count || first.unit == "%" ? 0 : usual.cells)) {
    fail_mixed(table, column, bare.first_row, usual.first_row);
  }
  return is_count ? std::string(first.multiplier) : first.unit;
}

}  // namespace dubito
