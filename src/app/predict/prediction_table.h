#pragma once

#include <cstdint>
#include <span>

#include "app/predict/result_table.h"
#include "dubito/predictive.h"
#include "encoding/encoding.h"
#include "predictive/calibration.h"
#include "predictive/output_columns.h"

/// The table that predict writes. Its columns are a promise: add to their end, and never rename.
namespace dubito {

struct PredictionFormat {
  const Encoding& encoding;
  double level = 0.9;
  const Calibration* calibration = nullptr;  ///< Makes the intervals conformal, and adds sets.
  TailColumns tails{};
  bool has_novelty = false;
  bool has_correlation = false;
  std::vector<std::string> explanations{};  ///< Their names, for one target.
};

/// Some rows, or with no predictive none.
struct PredictedRows {
  const Predictive* predictive = nullptr;
  std::span<const std::uint8_t> outside_training{};  ///< Unless the rows are images.
  std::span<const double> explanations{};            ///< [rows, targets, their names]
};

ResultTable prediction_table(const PredictionFormat& format, const PredictedRows& rows);

}  // namespace dubito
