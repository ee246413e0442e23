#include "core/cells.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "core/text.h"

namespace dubito {
namespace {

using namespace std::string_view_literals;

template <class Range, class T>
bool holds(const Range& range, const T& value) {
  return std::find(range.begin(), range.end(), value) != range.end();
}

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool remove_any_prefix(std::string_view& text, std::span<const std::string_view> prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view prefix) { return remove_prefix(text, prefix); });
}

std::size_t remove_digits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  text.remove_prefix(count);
  return count;
}

/// The value of an unsigned number that a double cannot hold.
double beyond_range(std::string_view digits) {
  const std::size_t exponent = digits.find_first_of("eE");
  const bool tiny = exponent == std::string_view::npos
                        ? digits.find('.') < digits.find_first_not_of("0.")
                        : digits[exponent + 1] == '-';
  return tiny ? 0 : std::numeric_limits<double>::infinity();
}

bool remove_month_name(std::string_view& text) {
  static constexpr std::array months{"jan"sv, "feb"sv, "mar"sv, "apr"sv, "may"sv, "jun"sv,
                                     "jul"sv, "aug"sv, "sep"sv, "oct"sv, "nov"sv, "dec"sv};
  if (!holds(months, lower_case(text.substr(0, 3)))) return false;
  text.remove_prefix(std::min(text.find_first_of(" -/.,"), text.size()));
  return true;
}

}  // namespace

std::optional<double> parse_number(std::string_view cell) {
  const bool negative = remove_prefix(cell, "-") || remove_prefix(cell, "\u2212");
  if (!negative) remove_prefix(cell, "+");
  if (cell.empty() || cell.front() == '-') return std::nullopt;
  double value = 0;
  const char* const end = cell.data() + cell.size();
  const auto [stop, error] = std::from_chars(cell.data(), end, value);
  if (stop != end || std::isnan(value)) return std::nullopt;
  if (error == std::errc::result_out_of_range) value = beyond_range(cell);
  return negative ? -value : value;
}

bool is_formatted_number(std::string_view cell) {
  static constexpr std::array signs{"-"sv, "+"sv, "\u2212"sv, "("sv};
  static constexpr std::array marks{","sv, "."sv, " "sv, "\u00a0"sv, "\u202f"sv, "'"sv, "\u2019"sv,
                                    "_"sv, "$"sv, "€"sv, "£"sv,      "¥"sv,      "%"sv, ")"sv};
  static constexpr std::array exponents{"e-"sv, "e+"sv, "E-"sv, "E+"sv};
  if (parse_number(cell) || is_date_or_time(cell)) return false;
  // Points alone make a version or an address, unless they group thousands.
  const bool only_points = cell.find_first_not_of("0123456789.") == std::string_view::npos;
  if (only_points && cell.size() - cell.rfind('.') != 4) return false;
  if (cell.size() > 2 && cell.ends_with('-')) cell.remove_suffix(1);  // As ledgers write it.
  bool has_digits = false;
  while (!cell.empty()) {
    if (remove_digits(cell) > 0) {
      has_digits = true;
    } else if (!remove_any_prefix(cell, marks) &&
               !remove_any_prefix(cell, has_digits ? std::span(exponents) : std::span(signs))) {
      return false;
    }
  }
  return has_digits;
}

bool is_date_or_time(std::string_view cell) {
  static constexpr std::array separators{"-"sv, "/"sv, ". "sv, "."sv, ", "sv, " "sv};
  std::string_view clock = cell;
  const std::size_t hour = remove_digits(clock);
  if (hour >= 1 && hour <= 2 && remove_prefix(clock, ":") && remove_digits(clock) == 2) return true;

  // Three fields, of which one may be a year or a month's name. No field of a date has three
  // digits, while a group of thousands always has.
  for (int field = 0; field < 3; ++field) {
    if (field > 0 && !remove_any_prefix(cell, separators)) return false;
    const std::size_t digits = remove_digits(cell);
    if (digits == 3 || digits > 4 || (digits == 0 && !remove_month_name(cell))) return false;
  }
  return cell.empty() || cell.front() == ' ' || cell.front() == 'T';
}

MissingCells::MissingCells(std::span<const std::string> spellings) {
  for (const std::string& spelling : spellings) {
    spellings_.push_back(as_utf8(trimmed(spelling)));
    if (const auto number = parse_number(spellings_.back())) numbers_.push_back(*number);
  }
}

bool MissingCells::among_text(std::string_view cell) const {
  static constexpr std::array usual{"NA"sv,   "N/A"sv, "n/a"sv,  "NaN"sv,  "nan"sv, "NULL"sv,
                                    "null"sv, "?"sv,   "#N/A"sv, "<NA>"sv, "\\N"sv};
  return cell.empty() || (!is_digit(cell.back()) && holds(usual, cell)) || is_named_by_user(cell);
}

bool MissingCells::among_numbers(std::string_view cell) const {
  static constexpr std::array usual{"na"sv,   "n/a"sv,    "n.a."sv,    "nan"sv, "-nan"sv,
                                    "null"sv, "none"sv,   "missing"sv, "-"sv,   "--"sv,
                                    "."sv,    "\u2013"sv, "\u2014"sv};
  return among_text(cell) || (!is_digit(cell.back()) && holds(usual, lower_case(cell)));
}

bool MissingCells::is_named_by_user(std::string_view cell) const {
  if (holds(spellings_, cell)) return true;
  if (numbers_.empty()) return false;
  const std::optional<double> number = parse_number(cell);
  return number && holds(numbers_, *number);
}

}  // namespace dubito
