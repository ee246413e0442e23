#include "table/dates.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "core/text.h"

namespace dubito {
namespace {

using namespace std::string_view_literals;

constexpr double seconds_a_day = 86'400;

/// One of the three parts of a date.
struct Field {
  int value = 0;
  int digits = 0;  ///< None for the name of a month.
};

bool take(std::string_view& text, std::string_view any_of) {
  if (text.empty() || any_of.find(text.front()) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

Field take_digits(std::string_view& text, int most) {
  Field field;
  for (; field.digits < most && !text.empty() && is_digit(text.front()); text.remove_prefix(1)) {
    field = {10 * field.value + (text.front() - '0'), field.digits + 1};
  }
  return field;
}

/// If it `is_lenient`, a month need only start as the English one does.
std::optional<Field> take_field(std::string_view& text, bool is_lenient = false) {
  static constexpr std::array months{"january"sv,   "february"sv, "march"sv,    "april"sv,
                                     "may"sv,       "june"sv,     "july"sv,     "august"sv,
                                     "september"sv, "october"sv,  "november"sv, "december"sv};
  if (const Field field = take_digits(text, 4); field.digits > 0) {
    return field.digits == 3 ? std::nullopt : std::optional(field);
  }
  const std::size_t length = std::min(text.find_first_of(" -/.,"), text.size());
  if (length < 3) return std::nullopt;
  const std::string name = lower_case(text.substr(0, is_lenient ? 3 : length));
  text.remove_prefix(length);
  const auto* month =
      std::ranges::find_if(months, [&](auto full) { return full.starts_with(name); });
  if (month == months.end()) return std::nullopt;
  return Field{.value = static_cast<int>(month - months.begin()) + 1};
}

/// The seconds since midnight.
std::optional<double> take_clock(std::string_view& text, std::string_view marks) {
  Field hour = take_digits(text, 2);
  if (hour.digits == 0 || !take(text, marks)) return std::nullopt;
  const Field minute = take_digits(text, 2);
  const Field second = take(text, marks) ? take_digits(text, 2) : Field{0, 2};
  if (minute.digits != 2 || minute.value > 59 || second.digits != 2 || second.value > 60) {
    return std::nullopt;
  }
  double fraction = 0;
  if (take(text, ".,")) {
    const Field part = take_digits(text, 9);
    fraction = part.value / std::pow(10.0, part.digits);
  }
  take(text, " ");
  if (const std::string half = lower_case(text.substr(0, 2)); half == "am" || half == "pm") {
    if (hour.value > 12) return std::nullopt;
    hour.value = hour.value % 12 + (half == "pm" ? 12 : 0);
    text.remove_prefix(2);
    take(text, " ");
  }
  return 3600 * hour.value + 60 * minute.value + second.value + fraction;
}

/// The seconds by which "Z", "+02", "-0330" or "+05:30" is ahead of UTC.
std::optional<int> zone_offset(std::string_view text) {
  if (text.empty() || text == "Z" || text == "UTC" || text == "GMT") return 0;
  const int sign = text.front() == '-' ? -1 : 1;
  if (!take(text, "+-")) return std::nullopt;
  const Field hours = take_digits(text, 2);
  take(text, ":");
  const Field minutes = take_digits(text, 2);
  if (hours.digits != 2 || !text.empty()) return std::nullopt;
  return sign * (3600 * hours.value + 60 * minutes.value);
}

/// What follows a date, as the seconds since its midnight in UTC.
std::optional<double> time_of_day(std::string_view text) {
  if (text.empty()) return 0;
  take(text, ",");
  if (!take(text, "T ")) return std::nullopt;
  const std::optional<double> seconds = take_clock(text, ":.");
  const std::optional<int> offset = zone_offset(text);
  if (!seconds || !offset || *seconds > seconds_a_day) return std::nullopt;
  return *seconds - *offset;
}

std::optional<int> days_since_1970(Field year, Field month, Field day) {
  if (year.digits < 2 || month.digits > 2 || day.digits < 1 || day.digits > 2) return std::nullopt;
  if (year.digits == 2) year.value += year.value < 69 ? 2000 : 1900;  // As POSIX has it.
  const auto date = std::chrono::year(year.value) / month.value / day.value;
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days{date}.time_since_epoch().count();
}

std::optional<int> take_day(std::string_view& text, std::optional<DateOrder> order) {
  std::array<Field, 3> fields;
  std::array<char, 3> marks{};
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (i > 0) {
      marks.at(i) = text.empty() ? '\0' : text.front();
      if (!take(text, "-/., ")) return std::nullopt;
      take(text, " ");
    }
    const std::optional<Field> field = take_field(text);
    if (!field) return std::nullopt;
    fields.at(i) = *field;
  }
  const auto [first, second, third] = fields;
  if (first.digits == 0) {
    order = DateOrder::mdy;
  } else if (second.digits == 0) {
    if (order != DateOrder::ymd || third.digits == 4) order = DateOrder::dmy;
  } else if (marks[1] != marks[2] || marks[1] == ' ' || marks[1] == ',' ||
             (marks[1] == '.' && first.digits + second.digits + third.digits < 6)) {
    return std::nullopt;  // A list, or a version such as 1.2.10.
  }
  if (first.digits == 4 || order == DateOrder::ymd) return days_since_1970(first, second, third);
  if (!order) return std::nullopt;
  return order == DateOrder::dmy ? days_since_1970(third, second, first)
                                 : days_since_1970(third, first, second);
}

/// The first day of a month that is written as 2024-03, 03/2024 or Mar 2024.
std::optional<int> month_start(std::string_view text) {
  const std::optional<Field> first = take_field(text);
  const char mark = text.empty() ? ' ' : text.front();
  const std::optional<Field> second = first && take(text, "-/ ") ? take_field(text) : std::nullopt;
  if (!second || !text.empty()) return std::nullopt;
  constexpr Field day{1, 1};
  if (first->digits == 0 && second->digits == 4) return days_since_1970(*second, *first, day);
  // Any other number is likelier part of a code.
  const auto is_year = [](Field field) { return field.value >= 1800 && field.value < 2200; };
  if (mark == '/' && is_year(*second)) return days_since_1970(*second, *first, day);
  const bool is_iso = mark == '-' && is_year(*first) && second->digits == 2;
  return is_iso ? days_since_1970(*first, *second, day) : std::nullopt;
}

std::string clock_text(std::int64_t milliseconds) {
  const std::int64_t seconds = milliseconds / 1000;
  const std::string whole =
      fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  return milliseconds % 1000 == 0 ? whole : fmt::format("{}.{:03}", whole, milliseconds % 1000);
}

}  // namespace

std::optional<double> parse_date(std::string_view cell, std::optional<DateOrder> order) {
  const std::string_view whole = cell;
  const std::optional<int> days = take_day(cell, order);
  if (!days) return month_start(whole);
  const std::optional<double> seconds = time_of_day(cell);
  if (!seconds) return std::nullopt;
  return (*days * seconds_a_day + *seconds) / seconds_a_day;
}

std::optional<double> parse_time(std::string_view cell) {
  const std::string_view whole = cell;
  const std::optional<double> seconds = take_clock(cell, ":");
  if (!seconds || !cell.empty()) return std::nullopt;
  // Only seconds have a fraction, so 1:23.45 starts with minutes.
  if (whole.find_first_of(".,") != std::string_view::npos && std::ranges::count(whole, ':') == 1) {
    return (std::floor(*seconds) / 60 + std::fmod(*seconds, 1)) / 3600;
  }
  return *seconds / 3600;
}

bool is_date_or_time(std::string_view cell) {
  std::string_view clock = cell;
  if (take_digits(clock, 2).digits > 0 && take(clock, ":") && take_digits(clock, 3).digits == 2)
    return true;

  const bool is_version =
      cell.find('.') != std::string_view::npos && cell.size() < "01.01.24"sv.size();
  if (is_version || cell.size() < "1/1/24"sv.size()) return false;
  for (int field = 0; field < 3; ++field) {
    if (cell.starts_with(". ") || cell.starts_with(", ")) cell.remove_prefix(1);
    if ((field > 0 && !take(cell, "-/. ")) || !take_field(cell, /*is_lenient=*/true)) return false;
  }
  return cell.empty() || take(cell, " T");
}

std::string date_text(double days) {
  using Milliseconds = std::chrono::milliseconds;
  constexpr double most_days = 4e6;  // Beyond the year 9999, and within what the calendar holds.
  const std::chrono::sys_time<Milliseconds> moment(
      Milliseconds(std::llround(std::clamp(days, -most_days, most_days) * seconds_a_day * 1000)));
  const auto midnight = std::chrono::floor<std::chrono::days>(moment);
  const std::chrono::year_month_day date(midnight);
  const std::string text =
      fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                  static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  return moment == midnight ? text : text + 'T' + clock_text((moment - midnight).count());
}

std::string time_text(double hours) {
  constexpr double most_hours = 1e6;
  return clock_text(std::llround(std::clamp(hours, 0.0, most_hours) * 3'600'000));
}

}  // namespace dubito
