#include "readers/text/number_notation.h"

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "readers/text/plain_decimal.h"

namespace dubito {
namespace {

/// How many times larger, and how many times rarer, a stray number is than the rest of its column.
constexpr int stray_factor = 20;

bool has_mark(std::string_view cell) {
  return std::ranges::any_of(cell, [](char letter) { return letter == '.' || letter == ','; });
}

/// Whether it has leading zeros, or more digits than a double keeps of a whole number.
bool is_code(std::string_view cell) {
  constexpr std::size_t most_digits = 15;
  return (cell.size() > 1 && cell[0] == '0' && is_digit(cell[1])) ||
         (cell.size() > most_digits && std::ranges::all_of(cell, is_digit));
}

/// Whether a number with a decimal comma, such as 1,2, may as well be two whole numbers.
bool may_be_list(std::string_view number) {
  const std::string_view second = number.substr(number.find(',') + 1);
  return number.find_first_not_of("0123456789,") == std::string_view::npos &&
         !number.starts_with(',') && !(second.starts_with('0') && second.size() > 1);
}

}  // namespace

std::optional<DecimalMark> NumberEvidence::mark() const {
  if (points.count + commas.count == 0) return std::nullopt;
  return points.count >= commas.count ? DecimalMark::point : DecimalMark::comma;
}

NumberEvidence number_evidence(const Column& column, const MissingCells& missing,
                               Index most_cells) {
  NumberEvidence evidence;
  for (Index row = 0; row < column.size() && evidence.cells < most_cells; ++row) {
    const std::string_view cell = column[row];
    if (missing.among_numbers(cell)) continue;
    ++evidence.cells;
    const bool by_point = parse_number(cell, DecimalMark::point).has_value();
    const bool by_comma = has_mark(cell) && parse_number(cell, DecimalMark::comma);
    if (by_point || by_comma) ++evidence.numbers;
    if (!(by_point || by_comma) || !has_mark(cell)) continue;
    auto& cells = !by_comma ? evidence.points : by_point ? evidence.doubtful : evidence.commas;
    if (cells.count++ == 0) cells.first_row = row;
    if (!by_point && !may_be_list(cell)) evidence.rules_out_lists = true;
  }
  return evidence;
}

std::optional<DecimalMark> mark_within(const Column& column, double lowest, double highest) {
  bool points_fit = false;
  bool commas_fit = false;
  for (Index row = 0; row < column.size(); ++row) {
    const std::optional<double> by_point = parse_number(column[row], DecimalMark::point);
    const std::optional<double> by_comma = parse_number(column[row], DecimalMark::comma);
    if (!by_point || !by_comma || by_point == by_comma) continue;
    points_fit = points_fit || is_near_range(*by_point, lowest, highest);
    commas_fit = commas_fit || is_near_range(*by_comma, lowest, highest);
  }
  if (points_fit == commas_fit) return std::nullopt;
  return points_fit ? DecimalMark::point : DecimalMark::comma;
}

std::optional<double> doubtful_thousands(std::string_view cell, DecimalMark mark) {
  const bool by_point = mark == DecimalMark::point;
  if (cell.size() < 5 || cell[cell.size() - 4] != (by_point ? ',' : '.') ||
      !parse_number(cell, by_point ? DecimalMark::comma : DecimalMark::point)) {
    return std::nullopt;
  }
  return parse_number(cell, mark);
}

bool dwarfs(double number, const Column& column) {
  const auto comes_near = [&](double other) {
    return stray_factor * std::abs(other) >= std::abs(number);
  };
  return std::none_of(column.numbers().rbegin(), column.numbers().rend(), comes_near);
}

std::optional<Index> stray_thousands(const Column& column, DecimalMark mark,
                                     const MissingCells& missing) {
  std::vector<Index> rows;
  Column others(column.name(), {});
  double least = std::numeric_limits<double>::infinity();
  for (Index row = 0; row < column.size(); ++row) {
    if (missing.among_numbers(column[row])) continue;
    if (const std::optional<double> thousands = doubtful_thousands(column[row], mark)) {
      rows.push_back(row);
      least = std::min(least, std::abs(*thousands));
    } else if (const auto number = parse_number(column[row], mark)) {
      if (!missing.has_number(*number)) others.numbers().push_back(*number);
    }
  }
  const bool are_few = !rows.empty() && stray_factor * std::ssize(rows) <= others.size();
  return are_few && dwarfs(least, others) ? std::optional(rows.front()) : std::nullopt;
}

std::optional<double> packed_value(std::string_view cell, std::optional<DecimalMark> mark,
                                   const MissingCells& missing) {
  if (!missing.has_spelling(cell)) {
    if (const double number = plain_decimal(cell, mark); !std::isnan(number)) return number;
    if (!is_code(cell) && (mark || !has_mark(cell))) {
      if (const auto number = parse_number(cell, mark.value_or(DecimalMark::point))) return number;
    }
  }
  if (missing.among_text(cell)) return std::numeric_limits<double>::quiet_NaN();
  return std::nullopt;
}

std::optional<Column> packed(const Column& column, std::optional<DecimalMark> mark,
                             const MissingCells& missing) {
  std::vector<double> numbers;
  numbers.reserve(column.size());
  for (Index row = 0; row < column.size(); ++row) {
    const std::optional<double> number = packed_value(column[row], mark, missing);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return Column(column.name(), std::move(numbers));
}

Column unpacked(const Column& column, DecimalMark mark) {
  Column text(column.name());
  for (Index row = 0; row < column.size(); ++row) {
    std::string cell = column.spelling(row);
    if (mark == DecimalMark::comma) std::ranges::replace(cell, '.', ',');
    text.push_back(cell);
  }
  return text;
}

Column with_plain_numbers(const Column& column, DecimalMark mark, const MissingCells& missing) {
  Column plain(column.name());
  for (Index row = 0; row < column.size(); ++row) {
    const std::string_view cell = column[row];
    const bool is_number = !missing.has_spelling(cell) && parse_number(cell, mark);
    plain.push_back(is_number ? plain_spelling(cell, mark) : cell);
  }
  return plain;
}

}  // namespace dubito
