#include "readers/text/plain_values.h"

#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "core/fail.h"
#include "core/text.h"
#include "readers/text/amount_notation.h"
#include "readers/text/date_notation.h"
#include "readers/text/plain_decimal.h"
#include "readers/text/splitter.h"
#include "table/dates.h"

namespace dubito {
namespace {

using Kind = Expectation::Kind;

/// As many cells as show whether a column is worth going through.
constexpr Index first_cells = 1000;

DecimalMark other_than(DecimalMark mark) {
  return mark == DecimalMark::point ? DecimalMark::comma : DecimalMark::point;
}

/// The mark that the column's cells call for, unless so few do that they may be typing errors.
std::optional<DecimalMark> clear_mark(const NumberEvidence& evidence) {
  const std::optional<DecimalMark> mark = evidence.mark();
  return mark && evidence.of(*mark).count >= evidence.doubtful.count ? mark : std::nullopt;
}

[[noreturn]] void fail_doubtful_number(const Table& table, const Column& column, Index row) {
  fail(
      "{}: {} may be {} or {}, and the file does not tell which. Pass --decimal point for the "
      "first, or --decimal comma for the second.",
      table.place(column, row), in_quotes(column[row]),
      *parse_number(column[row], DecimalMark::point),
      *parse_number(column[row], DecimalMark::comma));
}

[[noreturn]] void fail_other_mark(const Table& table, const Column& column, Index row,
                                  DecimalMark mark) {
  fail(
      "{}: {} is not a number with a decimal {}, as the others of the column are. Fix the cell, or "
      "pass --as-category if the column holds names.",
      table.place(column, row), in_quotes(column[row]), word_for(mark));
}

void require_no_stray(const Table& table, const Column& column, DecimalMark mark,
                      const MissingCells& missing) {
  const std::optional<Index> row = stray_thousands(column, mark, missing);
  if (!row) return;
  fail(
      "{0}: {1} would be {2}, far beyond the rest of the column. Fix its decimal mark, or pass "
      "--decimal {3} if it is {2}.",
      table.place(column, *row), in_quotes(column[*row]), *parse_number(column[*row], mark),
      word_for(mark));
}

void require_clear_units(const Table& table, const Column& column, std::optional<DateOrder> order) {
  if (const std::optional<Index> row = row_of_doubtful_minutes(column)) {
    fail(
        "{}: {} may start with hours or with minutes, since other cells have three parts. Write "
        "them all as in 0:59:30, or pass --drop.",
        table.place(column, *row), in_quotes(column[*row]));
  }
  if (const std::optional<Index> row = row_of_doubtful_century(column, order)) {
    fail(
        "{}: the file does not tell the century of {}. Write the years with four digits, or pass "
        "--drop.",
        table.place(column, *row), in_quotes(column[*row]));
  }
}

[[noreturn]] void fail_doubtful_date(const Table& table, const Column& column,
                                     const DateEvidence& evidence) {
  const Index row = *evidence.doubtful_row;
  std::string choices;
  for (const DateOrder order : evidence.orders) {
    const std::optional<double> days = parse_date(column[row], order);
    choices += fmt::format("{}--dates {} for {}", choices.empty() ? "" : ", or ", word_for(order),
                           days ? date_text(*days) : "no date");
  }
  fail("{}: the file does not tell the day from the month in {}. Pass {}.",
       table.place(column, row), in_quotes(column[row]), choices);
}

}  // namespace

PlainValues::PlainValues(const TableOptions& options, char separator,
                         std::vector<Expectation> columns)
    : asked_mark_(options.decimal),
      asked_order_(options.dates),
      separator_(separator),
      missing_(options.missing),
      has_spellings_(!options.missing.empty()) {
  for (Expectation& expected : columns) states_.push_back({std::move(expected)});
}

void PlainValues::pack_early(Table& table) {
  std::optional<Marks> marks;
  for (Index position = 0; position < std::ssize(states_); ++position) {
    Column& column = table.columns[position];
    ColumnState& state = states_[position];
    if (state.expected.kind != Kind::anything) continue;
    const NumberEvidence evidence = evidence_of(column);
    if (evidence.numbers == 0 || evidence.numbers < evidence.cells) continue;
    const std::optional<DecimalMark> mark = choose_mark(table, position, evidence, marks);
    if (mark && !asked_mark_ && stray_thousands(column, *mark, missing_)) continue;
    std::optional<Column> numbers = packed(column, mark, missing_);
    if (!numbers) continue;
    column = *std::move(numbers);
    state.mark = mark;
  }
}

void PlainValues::append(Table& table, std::span<const std::string_view> cells) const {
  auto cell = cells.begin();
  auto state = states_.begin();
  for (Column& column : table.columns) {
    const std::optional<DecimalMark> mark = state++->mark;
    const std::string_view text = cell == cells.end() ? std::string_view() : *cell++;
    if (column.is_packed() && !(has_spellings_ && missing_.has_spelling(text))) {
      if (const double number = plain_decimal(text, mark); !std::isnan(number)) {
        column.numbers().push_back(number);
        continue;
      }
    }
    append_cell(column, mark, text);
  }
}

void PlainValues::append_cell(Column& column, std::optional<DecimalMark> mark,
                              std::string_view cell) const {
  if (column.is_packed()) {
    const std::optional<double> number = packed_value(cell, mark, missing_);
    const bool may_be_stray = number && !std::isnan(*number) && mark && !asked_mark_ &&
                              doubtful_thousands(cell, *mark) && dwarfs(*number, column);
    if (number && !may_be_stray) return column.numbers().push_back(*number);
    column = unpacked(column, mark.value_or(DecimalMark::point));
  }
  column.push_back(cell);
}

void PlainValues::rewrite(Table& table) {
  std::optional<Marks> marks;  // Few tables need them.
  std::vector<Index> dates;
  std::map<Index, Column> amounts;  // Their digits stand in for them meanwhile.
  for (Index position = 0; position < std::ssize(states_); ++position) {
    Column& column = table.columns[position];
    Expectation& expected = states_[position].expected;
    if (!is_read_as_amounts(column, expected, missing_)) continue;
    auto [digits, has_multipliers] = without_units(column, missing_);
    if (has_multipliers) expected.range.reset();
    amounts.emplace(position, std::exchange(column, std::move(digits)));
  }
  for (Index position = 0; position < std::ssize(states_); ++position) {
    if (states_[position].expected.kind == Kind::verbatim || table.columns[position].is_packed()) {
      continue;
    }
    if (!amounts.contains(position) && holds_dates(table, position)) {
      dates.push_back(position);
    } else {
      rewrite_numbers(table, position, marks);
    }
  }
  rewrite_dates(table, dates);
  for (const auto& [position, column] : amounts) {
    const DecimalMark mark = states_[position].mark.value_or(DecimalMark::point);
    table.columns[position] = with_plain_amounts(column, mark, missing_);
  }
}

void PlainValues::rewrite_numbers(Table& table, Index position, std::optional<Marks>& marks) {
  Column& column = table.columns[position];
  ColumnState& state = states_[position];
  const bool is_expected = state.expected.kind == Kind::numbers;
  if (!is_expected && number_evidence(column, missing_, first_cells).numbers == 0) return;
  std::optional<Column> numbers = packed(column, state.mark, missing_);
  if (!numbers) {
    const NumberEvidence evidence = evidence_of(column);
    const bool must_be_clear = is_expected || evidence.are_most();
    if (!state.mark) state.mark = choose_mark(table, position, evidence, marks);
    if (!state.mark && evidence.doubtful.count > 0) {
      if (must_be_clear) fail_doubtful_number(table, column, evidence.doubtful.first_row);
      return;
    }
    const DecimalMark mark = state.mark.value_or(DecimalMark::point);
    if (const auto& others = evidence.of(other_than(mark)); others.count > 0) {
      if (must_be_clear) fail_other_mark(table, column, others.first_row, mark);
      state.mark.reset();
      return;
    }
    if (!must_be_clear) state.mark.reset();  // Text says nothing about the file's numbers.
    numbers = packed(column, mark, missing_);
    if (!numbers) numbers = with_plain_numbers(column, mark, missing_);
  }
  if (state.mark && !asked_mark_ && !is_expected) {
    require_no_stray(table, column, *state.mark, missing_);
  }
  column = *std::move(numbers);
}

std::optional<DecimalMark> PlainValues::choose_mark(const Table& table, Index position,
                                                    const NumberEvidence& evidence,
                                                    std::optional<Marks>& marks) {
  if (evidence.doubtful.count == 0 || clear_mark(evidence)) return evidence.mark();
  if (asked_mark_) return asked_mark_;
  if (!marks) marks = own_marks(table);
  const std::optional<DecimalMark> own = evidence.mark();
  const std::optional<DecimalMark> context = mark_from_context(table, position, *marks);
  if (own) return context && own != context ? std::nullopt : own;
  if (context != DecimalMark::comma || !commas_may_be_lists()) return context;
  if (const std::optional<DecimalMark> mark = mark_by_training(table, position)) return mark;
  const Column& column = table.columns[position];
  const Index row = evidence.doubtful.first_row;
  if (thin_reading_.empty()) {
    thin_reading_ =
        fmt::format("{}: {} is read as {}", table.place(column, row), in_quotes(column[row]),
                    *parse_number(column[row], DecimalMark::comma));
  }
  return context;
}

NumberEvidence PlainValues::evidence_of(const Column& column) {
  const NumberEvidence evidence = number_evidence(column, missing_);
  if (!evidence.are_most() || evidence.mark() != DecimalMark::comma) return evidence;
  rules_out_lists_ = rules_out_lists_ || evidence.rules_out_lists;
  if (first_comma_.empty()) {
    first_comma_ = fmt::format("{} in column {}", in_quotes(column[evidence.commas.first_row]),
                               in_quotes(column.name()));
  }
  return evidence;
}

/// Semicolons between the cells are themselves a sign of decimal commas.
bool PlainValues::commas_may_be_lists() const {
  return separator_ != ';' && !first_comma_.empty() && !rules_out_lists_;
}

std::string PlainValues::warning() const {
  if (thin_reading_.empty() || !commas_may_be_lists()) return "";
  return fmt::format(
      "{}, only because {} seems to have a decimal comma. Pass --decimal point if that is a list, "
      "or else --decimal comma.",
      thin_reading_, first_comma_);
}

std::optional<DecimalMark> PlainValues::mark_by_training(const Table& table, Index position) const {
  const auto& range = states_[position].expected.range;
  if (!range || table.columns[position].is_packed()) return states_[position].mark;
  return mark_within(table.columns[position], range->first, range->second);
}

PlainValues::Marks PlainValues::own_marks(const Table& table) {
  Marks marks;
  for (Index position = 0; position < std::ssize(states_); ++position) {
    marks.push_back(states_[position].mark);
    if (marks.back() || table.columns[position].is_packed()) continue;
    const NumberEvidence evidence = evidence_of(table.columns[position]);
    if (evidence.are_most()) marks.back() = evidence.mark();
  }
  return marks;
}

std::optional<DecimalMark> PlainValues::mark_from_context(const Table& table, Index position,
                                                          const Marks& marks) const {
  std::set<DecimalMark> others;
  for (Index other = 0; other < std::ssize(marks) && others.size() < 2; ++other) {
    if (other != position && marks[other]) others.insert(*marks[other]);
  }
  if (others.size() == 1) return *others.begin();
  // Where the comma is decimal, spreadsheets separate by something else.
  if (others.empty() && (separator_ == ',' || separator_ == by_spaces)) return DecimalMark::point;

  // What training held tells for this column; or for another, and then for the whole file.
  if (const auto mark = mark_by_training(table, position); mark || !others.empty()) {
    return mark;
  }
  for (Index other = 0; other < std::ssize(marks); ++other) {
    if (const auto mark = mark_by_training(table, other)) others.insert(*mark);
  }
  return others.size() == 1 ? std::optional(*others.begin()) : std::nullopt;
}

bool PlainValues::holds_dates(const Table& table, Index position) const {
  const Kind kind = states_[position].expected.kind;
  return kind == Kind::dates || kind == Kind::times ||
         (kind == Kind::anything && holds_dates_or_times(table.columns[position], missing_));
}

void PlainValues::rewrite_dates(Table& table, const std::vector<Index>& positions) {
  std::vector<DateEvidence> all;
  std::set<DateOrder> settled;
  for (const Index position : positions) {
    ColumnState& state = states_[position];
    DateEvidence& evidence = all.emplace_back(date_evidence(table.columns[position]));
    if (state.expected.kind != Kind::anything)
      evidence.are_times = state.expected.kind == Kind::times;
    if (evidence.are_times) continue;
    if (asked_order_) state.order = asked_order_;
    if (!state.order && evidence.orders.size() == 1) state.order = evidence.orders.front();
    if (state.order) settled.insert(*state.order);
  }
  for (std::size_t i = 0; i < positions.size(); ++i) {
    Column& column = table.columns[positions[i]];
    std::optional<DateOrder>& order = states_[positions[i]].order;
    const DateEvidence& evidence = all[i];
    if (evidence.are_times) {
      column = with_colons(column);
      require_clear_units(table, column, std::nullopt);
      continue;
    }
    if (!order && evidence.doubtful_row) {
      if (settled.size() != 1) fail_doubtful_date(table, column, evidence);
      order = *settled.begin();
    }
    const std::optional<DateOrder> used =
        order || evidence.orders.empty() ? order : evidence.orders.front();
    require_clear_units(table, column, used);
    if (used) column = with_iso_dates(column, *used);
  }
}

}  // namespace dubito
