#include "table/cells.h"

#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "core/fail.h"
#include "core/text.h"
#include "table/dates.h"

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

/// Room for any number that has groups or a decimal comma.
using Spelling = std::array<char, 64>;

/// Removes the groups that follow the first one, and says whether they are sound: one separator
/// throughout, and three digits in each, or two before the last as India writes 12,34,567.
bool remove_groups(std::string_view& text, DecimalMark mark) {
  const std::array separators{
      mark == DecimalMark::point ? ","sv : "."sv, " "sv, "'"sv, "\u2019"sv, "\u202f"sv, "\u2009"sv};
  const auto* separator =
      std::ranges::find_if(separators, [&](auto start) { return text.starts_with(start); });
  std::size_t digits = 3;
  std::size_t earlier = 0;
  for (int group = 0; separator != separators.end() && remove_prefix(text, *separator); ++group) {
    if (group == 1) earlier = digits;
    if (group > 0 && (digits != earlier || !(digits == 3 || (digits == 2 && *separator == ",")))) {
      return false;
    }
    digits = remove_digits(text);
  }
  return digits == 3;
}

/// `cell` with a point and no groups, in `room`; or nothing, if its marks are out of place.
std::string_view respelled(std::string_view cell, DecimalMark mark, Spelling& room) {
  static constexpr std::array signs{"-"sv, "+"sv, "\u2212"sv};
  if (cell.size() > room.size()) return {};
  std::string_view rest = cell;
  remove_any_prefix(rest, signs);
  char* end = std::copy_n(cell.begin(), cell.size() - rest.size(), room.data());
  const std::string_view digits = rest;
  const std::size_t first_group = remove_digits(rest);
  const char decimal = mark == DecimalMark::point ? '.' : ',';
  const bool may_group = first_group >= 1 && first_group <= 3 && digits.front() != '0';
  if (may_group && !rest.starts_with(decimal) && !remove_groups(rest, mark)) return {};
  end = std::copy_if(digits.begin(), digits.end() - rest.size(), end, is_digit);
  if (mark == DecimalMark::comma && (rest == "," || holds(rest, '.'))) return {};
  end = std::replace_copy(rest.begin(), rest.end(), end, decimal, '.');
  return {room.data(), end};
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

std::optional<double> parse_number(std::string_view cell, DecimalMark mark) {
  if (mark == DecimalMark::point) {
    if (const std::optional<double> plain = parse_number(cell)) return plain;
  }
  Spelling room;
  return parse_number(respelled(cell, mark, room));
}

std::string plain_spelling(std::string_view number, DecimalMark mark) {
  Spelling room;
  const std::string_view plain = respelled(number, mark, room);
  return std::string(plain.empty() ? number : plain);
}

std::optional<double> parse_truth(std::string_view cell) {
  static constexpr std::array yes{"yes"sv, "y"sv, "true"sv, "t"sv};
  static constexpr std::array no{"no"sv, "n"sv, "false"sv, "f"sv};
  if (cell.size() > "false"sv.size()) return std::nullopt;
  const std::string word = lower_case(cell);
  if (holds(yes, word)) return 1;
  if (holds(no, word)) return 0;
  return std::nullopt;
}

std::string folded(std::string_view name) {
  std::string text;
  name = trimmed(name);
  for (const char letter : is_ascii(name) ? lower_case(name) : case_folded(name)) {
    if (!holds(" \t\n"sv, letter)) {
      text += letter;
    } else if (!text.ends_with(' ')) {
      text += ' ';
    }
  }
  return text;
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

MissingCells::MissingCells(std::span<const std::string> spellings) {
  for (const std::string& spelling : spellings) {
    if (!is_utf8(spelling)) fail("--missing {} is not UTF-8.", in_quotes(spelling));
    spellings_.emplace_back(trimmed(spelling));
    for (const DecimalMark mark : {DecimalMark::point, DecimalMark::comma}) {
      if (const auto number = parse_number(spellings_.back(), mark)) {
        numbers_.push_back(*number);
        break;
      }
    }
  }
}

bool MissingCells::among_text(std::string_view cell) const {
  static constexpr std::array usual{"NA"sv,   "N/A"sv, "n/a"sv,  "NaN"sv,  "nan"sv, "NULL"sv,
                                    "null"sv, "?"sv,   "#N/A"sv, "<NA>"sv, "\\N"sv};
  return cell.empty() || (!is_digit(cell.back()) && holds(usual, cell)) || is_named_by_user(cell);
}

bool MissingCells::among_numbers(std::string_view cell) const {
  static constexpr std::array usual{"na"sv,   "n/a"sv,     "n.a."sv,   "nan"sv,    "-nan"sv,
                                    "<na>"sv, "nat"sv,     "null"sv,   "(null)"sv, "nil"sv,
                                    "none"sv, "missing"sv, "-"sv,      "--"sv,     "."sv,
                                    ".."sv,   "\u2013"sv,  "\u2014"sv, "#nv"sv,    "#null!"sv};
  return among_text(cell) || (!is_digit(cell.back()) && holds(usual, lower_case(cell)));
}

bool MissingCells::is_named_by_user(std::string_view cell) const {
  if (has_spelling(cell)) return true;
  if (numbers_.empty()) return false;
  const std::optional<double> number = parse_number(cell);
  return number && has_number(*number);
}

}  // namespace dubito
