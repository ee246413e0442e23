// A category of few levels, with an indicator for each. A label only names a row's unit.

#include <fmt/format.h>

#include "core/text.h"
#include "posterior/columns/column_encoder.h"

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
  return {.kind = "label",
          .reads_categories = true,
          .features = [](const ColumnEncoding& /*column*/) { return Index{0}; },
          .encode = [](const ColumnEncoding& /*column*/, double /*value*/, double* /*features*/) {},
          .describe =
              [](const ColumnEncoding& column) {
                return "labels of " + counted(std::ssize(column.categories), "unit");
              }};
}

}  // namespace dubito
