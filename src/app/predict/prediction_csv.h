#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "dubito/predictive.h"
#include "encoding/encoding.h"
#include "predictive/calibration.h"
#include "predictive/output_columns.h"

/// The CSV that predict writes. Its columns are a promise: add to their end, and never rename.
namespace dubito {

struct PredictionFormat {
  const Encoding& encoding;
  double level = 0.9;
  const Calibration* calibration = nullptr;  ///< Makes the intervals conformal, and adds sets.
  TailColumns tails{};
  bool has_novelty = false;
};

std::string prediction_header(const PredictionFormat& format);

/// A line for each row. `outside_training` has an entry for each row, unless the rows are images.
std::string prediction_lines(const PredictionFormat& format, const Predictive& predictive,
                             std::span<const std::uint8_t> outside_training);

/// A user's text as one cell: printable, quoted if need be, and behind an apostrophe if a
/// spreadsheet would run it as a formula.
std::string csv_cell(std::string_view text);

}  // namespace dubito
