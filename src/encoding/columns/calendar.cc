// A date or a time: the number itself, for the trend, and then a sine and a cosine for each
// harmonic of each cycle. Its arrays are "periods", in the column's own unit, and their
// "harmonics".

#include <fmt/ranges.h>

#include <numbers>
#include <numeric>

#include "encoding/columns/column_encoder.h"

namespace dubito {
namespace {

Index feature_count(const ColumnEncoding& column) {
  const std::vector<double>& harmonics = column.array("harmonics");
  return 1 + 2 * static_cast<Index>(std::accumulate(harmonics.begin(), harmonics.end(), 0.0));
}

/// Or else a tree could split equal sines by how their dates were rounded.
double rounded(double x) { return std::floor(x * 0x1p20 + 0.5) * 0x1p-20; }

void encode_calendar(const ColumnEncoding& column, double value, double* features) {
  *features++ = standardised(column, value);
  const std::vector<double>& harmonics = column.array("harmonics");
  for (std::size_t i = 0; const double period : column.array("periods")) {
    // A weekday lasts all day.
    const double turns = (period == days_in_a_week ? std::floor(value) : value) / period;
    const double angle = 2 * std::numbers::pi * (turns - std::floor(turns));
    for (Index k = 1; k <= static_cast<Index>(harmonics[i]); ++k) {
      *features++ = rounded(std::sin(static_cast<double>(k) * angle));
      *features++ = rounded(std::cos(static_cast<double>(k) * angle));
    }
    ++i;
  }
}

std::string describe(const ColumnEncoding& column) {
  std::vector<std::string_view> cycles;
  for (const double period : column.array("periods")) {
    cycles.emplace_back(period == days_in_a_year   ? "year"
                        : period == days_in_a_week ? "week"
                                                   : "day");
  }
  return fmt::format("{}; cycles: {}", describe_number(column), fmt::join(cycles, ", "));
}

bool is_sound(const ColumnEncoding& column) {
  const auto is_count = [](double count) {
    return count >= 1 && count <= 100 && count == std::floor(count);
  };
  return column.array("periods").size() == column.array("harmonics").size() &&
         std::ranges::all_of(column.array("periods"), [](double period) { return period >= 1; }) &&
         std::ranges::all_of(column.array("harmonics"), is_count);
}

}  // namespace

ColumnEncoder calendar_encoder() {
  return {.kind = "calendar",
          .features = feature_count,
          .encode = encode_calendar,
          .describe = describe,
          .is_sound = is_sound};
}

}  // namespace dubito
