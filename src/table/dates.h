#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "table/notation.h"

/// Dates and times of day as numbers. No locale or time zone of the machine plays a part.
namespace dubito {

/// The days since 1970 of 2024-03-10, 2024/3/10, 10 Mar 2024 or March 10, 2024, and with an `order`
/// also of 10/03/2024 or 10.03.24. A time of day may follow, and then its offset from UTC. A month,
/// as 2024-03 or Mar 2024, is its first day.
std::optional<double> parse_date(std::string_view cell, std::optional<DateOrder> order = {});

/// The hours of 18:30, 18:30:05.5 or 6:30 PM.
std::optional<double> parse_time(std::string_view cell);

/// Whether it starts as a date or a time does: 2024-03-10, 10/03/2024, 10 Mar 2024 or 18:30.
bool is_date_or_time(std::string_view cell);

/// As 2024-03-10 or 2024-03-10T18:30:00, to the millisecond.
std::string date_text(double days);

/// As 18:30:00, to the millisecond.
std::string time_text(double hours);

}  // namespace dubito
