#include "readers/text/date_notation.h"

#include <algorithm>
#include <array>

#include "core/text.h"
#include "table/dates.h"

namespace dubito {
namespace {

constexpr std::array all_orders{DateOrder::dmy, DateOrder::mdy, DateOrder::ymd};

/// The cell with colons, if it is a time of day such as 18.00.00.
std::optional<std::string> dotted_time(std::string_view cell) {
  if (std::ranges::count(cell, '.') != 2) return std::nullopt;
  std::string time(cell);
  std::ranges::replace(time, '.', ':');
  return parse_time(time).value_or(99) <= 24 ? std::optional(time) : std::nullopt;
}

bool needs_an_order(std::string_view cell) {
  const bool is_iso = cell.size() > 7 && cell[4] == '-' && cell[7] == '-';
  return !is_iso && !parse_date(cell);
}

/// Only hyphens are taken as a sign that a year of two digits may come first.
std::optional<double> unasked_reading(std::string_view cell, DateOrder order) {
  const bool has_hyphens = cell.size() > 2 && cell[2] == '-';
  return order != DateOrder::ymd || has_hyphens ? parse_date(cell, order) : std::nullopt;
}

bool has_full_year(std::string_view cell) {
  int digits = 0;
  for (const char letter : cell) {
    digits = is_digit(letter) ? digits + 1 : 0;
    if (digits == 4) return true;
  }
  return false;
}

std::optional<Index> first_disputed_row(const Column& column,
                                        const std::vector<DateOrder>& orders) {
  for (Index row = 0; row < column.size(); ++row) {
    const auto differs = [&](DateOrder order) {
      return parse_date(column[row], order) != parse_date(column[row], orders.front());
    };
    if (needs_an_order(column[row]) && std::ranges::any_of(orders, differs)) return row;
  }
  return std::nullopt;
}

}  // namespace

bool holds_dates_or_times(const Column& column, const MissingCells& missing) {
  constexpr Index enough = 100;
  Index cells = 0;
  Index dates = 0;
  for (Index row = 0; row < column.size() && cells < enough; ++row) {
    if (missing.among_numbers(column[row])) continue;
    ++cells;
    if (is_date_or_time(column[row])) ++dates;
  }
  return 2 * dates > cells;
}

DateEvidence date_evidence(const Column& column) {
  constexpr Index clear_lead = 1000;
  std::array<Index, all_orders.size()> dates{};
  Index times = 0;
  for (Index row = 0; row < column.size(); ++row) {
    const std::string_view cell = column[row];
    if (!needs_an_order(cell)) continue;
    for (std::size_t i = 0; i < dates.size(); ++i) {
      if (unasked_reading(cell, all_orders.at(i))) ++dates.at(i);
    }
    if (dotted_time(cell)) ++times;
    std::array ranked{dates[0], dates[1], dates[2], times};
    std::ranges::sort(ranked);
    if (ranked[3] - ranked[2] >= clear_lead) break;
  }
  const Index most = std::ranges::max(dates);
  DateEvidence evidence{.are_times = times > most};
  for (std::size_t i = 0; i < dates.size() && most > 0; ++i) {
    if (dates.at(i) == most) evidence.orders.push_back(all_orders.at(i));
  }
  if (evidence.orders.size() > 1)
    evidence.doubtful_row = first_disputed_row(column, evidence.orders);
  return evidence;
}

std::optional<Index> row_of_doubtful_minutes(const Column& column) {
  std::optional<Index> short_row;
  bool has_long = false;
  bool is_unlike_a_clock = false;
  for (Index row = 0; row < column.size(); ++row) {
    const std::string_view cell = column[row];
    if (cell.size() < 3 || (cell[1] != ':' && cell[2] != ':')) continue;
    const std::optional<double> hours = parse_time(cell);
    if (!hours || !is_digit(cell.back())) continue;
    if (cell.size() > 5) {
      has_long = true;
      is_unlike_a_clock = is_unlike_a_clock || cell[1] == ':';
    } else {
      if (!short_row) short_row = row;
      is_unlike_a_clock = is_unlike_a_clock || *hours > 24;
    }
  }
  return has_long && is_unlike_a_clock ? short_row : std::nullopt;
}

std::optional<Index> row_of_doubtful_century(const Column& column, std::optional<DateOrder> order) {
  constexpr double most_days = 80 * 365.25;
  std::optional<std::pair<double, Index>> earliest;
  std::optional<std::pair<double, Index>> latest;
  for (Index row = 0; row < column.size(); ++row) {
    const auto days = has_full_year(column[row]) ? std::nullopt : parse_date(column[row], order);
    if (!days) continue;
    if (!earliest || *days < earliest->first) earliest = {*days, row};
    if (!latest || *days > latest->first) latest = {*days, row};
  }
  if (!earliest || !latest || latest->first - earliest->first <= most_days) return std::nullopt;
  return latest->second;
}

Column with_iso_dates(const Column& column, DateOrder order) {
  Column plain(column.name());
  for (Index row = 0; row < column.size(); ++row) {
    const std::string_view cell = column[row];
    const std::optional<double> days = parse_date(cell, order);
    plain.push_back(days && days != parse_date(cell) ? date_text(*days) : cell);
  }
  return plain;
}

Column with_colons(const Column& column) {
  Column plain(column.name());
  for (Index row = 0; row < column.size(); ++row) {
    const std::optional<std::string> time = dotted_time(column[row]);
    plain.push_back(time ? *time : column[row]);
  }
  return plain;
}

}  // namespace dubito
