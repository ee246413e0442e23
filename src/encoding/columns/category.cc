// A category of few levels, with an indicator for each. A label names a row's unit, and has
// an indicator only for the levels that "common" lists.

#include "core/text.h"
#include "encoding/columns/column_encoder.h"

namespace dubito {

ColumnEncoder category_encoder() {
  return {.kind = "category",
          .reads_categories = true,
          .features = [](const ColumnEncoding& column) { return std::ssize(column.categories); },
          .encode = [](const ColumnEncoding& /*column*/, double value,
                       double* features) { features[static_cast<Index>(value)] = 1; },
          .describe =
              [](const ColumnEncoding& column) {
                return "category, " + quoted_list(column.categories, 4);
              }};
}

ColumnEncoder label_encoder() {
  return {
      .kind = "label",
      .reads_categories = true,
      .features = [](const ColumnEncoding& column) { return std::ssize(column.array("common")); },
      .encode =
          [](const ColumnEncoding& column, double value, double* features) {
            for (const double level : column.array("common")) *features++ = level == value ? 1 : 0;
          },
      .describe =
          [](const ColumnEncoding& column) {
            return "labels of " + counted(std::ssize(column.categories), "unit");
          }};
}

}  // namespace dubito
