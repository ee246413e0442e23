#include "encoding/columns/column_encoder.h"

#include <array>

namespace dubito {

std::span<const ColumnEncoder> column_encoders() {
  static const std::array all{number_encoder(),  category_encoder(), calendar_encoder(),
                              effects_encoder(), label_encoder(),    exposure_encoder(),
                              raw_encoder(),     text_encoder()};
  return all;
}

}  // namespace dubito
