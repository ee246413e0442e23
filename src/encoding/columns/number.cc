// A number, standardised, or raw for an imported network. An exposure is read as one, but bypasses
// the network.

#include <fmt/format.h>

#include "core/text.h"
#include "encoding/cells.h"
#include "encoding/columns/column_encoder.h"
#include "table/amounts.h"

namespace dubito {

std::string describe_unit(const std::string& unit) {
  if (unit == unit_one) return " with K, M and B multiplied out";
  return unit.empty() ? "" : " in " + printable(unit);
}

std::string describe_number(const ColumnEncoding& column) {
  const NumberFormat format = column.format;
  if (format == NumberFormat::truth) return "yes or no, as 1 or 0";
  return fmt::format("{}{}, {} to {}",
                     format == NumberFormat::date   ? "date"
                     : format == NumberFormat::time ? "time"
                                                    : "number",
                     describe_unit(column.unit), value_text(column.lowest, format),
                     value_text(column.highest, format));
}

ColumnEncoder number_encoder() {
  return {.kind = "number",
          .features = [](const ColumnEncoding& /*column*/) { return Index{1}; },
          .encode = [](const ColumnEncoding& column, double value,
                       double* features) { features[0] = standardised(column, value); },
          .describe = describe_number};
}

ColumnEncoder raw_encoder() {
  ColumnEncoder encoder = number_encoder();
  encoder.kind = "raw";
  encoder.encode = [](const ColumnEncoding& /*column*/, double value, double* features) {
    features[0] = value;
  };
  return encoder;
}

ColumnEncoder exposure_encoder() {
  return {
      .kind = "exposure",
      .features = [](const ColumnEncoding& /*column*/) { return Index{0}; },
      .encode = [](const ColumnEncoding& /*column*/, double /*value*/, double* /*features*/) {},
      .describe =
          [](const ColumnEncoding& column) { return describe_number(column) + "; the exposure"; },
      .is_sound = [](const ColumnEncoding& column) { return column.median > 0; }};
}

}  // namespace dubito
