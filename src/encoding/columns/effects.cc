// A category of many levels. Each looks up its line of the array "effects": its shrunken effects on
// the target, and then their uncertainty. The levels that "common" lists also get an indicator,
// so that they can act otherwise than by adding.

#include <fmt/format.h>

#include "core/text.h"
#include "encoding/columns/column_encoder.h"

namespace dubito {
namespace {

Index line_width(const ColumnEncoding& column) {
  return std::ssize(column.array("effects")) / std::ssize(column.categories);
}

void encode_effects(const ColumnEncoding& column, double value, double* features) {
  const Index width = line_width(column);
  features =
      std::copy_n(&column.array("effects")[static_cast<Index>(value) * width], width, features);
  for (const double level : column.array("common")) *features++ = level == value ? 1 : 0;
}

}  // namespace

ColumnEncoder effects_encoder() {
  return {.kind = "effects",
          .reads_categories = true,
          .features =
              [](const ColumnEncoding& column) {
                return line_width(column) + std::ssize(column.array("common"));
              },
          .encode = encode_effects,
          .describe =
              [](const ColumnEncoding& column) {
                return fmt::format("category of {}, by their shrunken effects",
                                   counted(std::ssize(column.categories), "level"));
              },
          .is_sound =
              [](const ColumnEncoding& column) {
                return line_width(column) > 0 &&
                       column.array("effects").size() % column.categories.size() == 0;
              }};
}

}  // namespace dubito
