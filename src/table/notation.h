#pragma once

#include "core/words.h"

/// The conventions that differ between countries, and that one cell may not give away.
namespace dubito {

enum class DecimalMark { point, comma };

inline WordTable<DecimalMark> words_of(DecimalMark /*any*/) {
  return {{"point", DecimalMark::point}, {"comma", DecimalMark::comma}};
}

/// Of the day, the month and the year.
enum class DateOrder { dmy, mdy, ymd };

inline WordTable<DateOrder> words_of(DateOrder /*any*/) {
  return {{"dmy", DateOrder::dmy}, {"mdy", DateOrder::mdy}, {"ymd", DateOrder::ymd}};
}

}  // namespace dubito
