#pragma once

/// The conventions that differ between countries, and that one cell may not give away.
namespace dubito {

enum class DecimalMark { point, comma };

/// Of the day, the month and the year.
enum class DateOrder { dmy, mdy, ymd };

}  // namespace dubito
