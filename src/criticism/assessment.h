#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dubito/tensor.h"

/// What criticism finds, as plain data. None of it grows with the number of rows.
namespace dubito {

struct Score {
  std::string key;  ///< As in docs/measures.md.
  double value = 0;
};

using Scores = std::vector<Score>;

/// The score with that key, unless it is absent or NaN.
std::optional<double> find_score(const Scores& scores, std::string_view key);

struct CurvePoint {
  double x = 0;
  double y = 0;
};

using Curve = std::vector<CurvePoint>;

/// The rows whose top class has about one confidence.
struct ReliabilityBin {
  Index rows = 0;
  double confidence = 0;  ///< Their mean; 0 if there are none.
  double accuracy = 0;
  double weight = 0;  ///< Their total.
};

/// The means over the rows of one class, or of one tenth of the prediction.
struct Subgroup {
  Index index = 0;  ///< The class, or the tenth from 0 for the lowest.
  Index rows = 0;
  double weight = 0;          ///< Their total.
  double effective_rows = 0;  ///< (sum w)^2 / sum w^2 (Kish).
  double prediction = 0;      ///< The predictive mean, a probability or the confidence.
  double actual = 0;          ///< What that predicts: the target, the label or being right.
  double coverage = 0;        ///< NaN for a classifier without conformal sets.
};

/// Of flagging the rows whose probability of the second class is at least the threshold.
struct OperatingPoint {
  double threshold = 0;
  double flagged = 0;  ///< Their share of all the rows.
  double precision = 0;
  double recall = 0;
  double false_positive_rate = 0;
};

/// One row of a regression, with its central interval.
struct PredictedRow {
  double actual = 0;
  double mean = 0;
  double lower = 0;
  double upper = 0;
};

struct ImageCase {
  Index row = 0;
  Index label = 0;
  Index prediction = 0;
  double confidence = 0;
  double entropy = 0;
  Shape shape{};                       ///< [height, width, 1 or 3 channels]
  std::vector<std::uint8_t> pixels{};  ///< From 0 for black to 255.
};

/// How well one model predicted one set of rows.
struct Assessment {
  Index rows = 0;
  Scores scores{};
  std::vector<Scores> targets{};  ///< Each one's own scores, if a regression has several.

  /// For each measure of uncertainty: the share of the rows that are kept, most certain first,
  /// against their error rate, or the RMSE of a regression's first target. Every curve has the
  /// same x.
  std::map<std::string, Curve> risk{};

  // Of a classifier.
  std::vector<ReliabilityBin> reliability{};  ///< Every equal-width bin, in order.
  std::vector<ImageCase> most_certain{};
  std::vector<ImageCase> least_certain{};

  // Of a regression.
  Curve coverage{};                       ///< Each level against the share of the rows within it.
  std::vector<PredictedRow> predicted{};  ///< Up to 200 rows, evenly spaced, of the first target.

  // What the baselines know.
  std::vector<double> class_counts{};  ///< Weighted.
  std::vector<double> target_means{};

  std::vector<Subgroup> classes{};
  std::vector<std::vector<Subgroup>> tenths{};  ///< Of each target. A classifier has one.
  std::vector<OperatingPoint> thresholds{};     ///< Only of two classes.

  double mean_weight = 1;
  /// (sum w)^2 / (rows x sum w^2): weighted rows tell as much as this share of equal ones (Kish).
  double efficiency = 1;

  /// Of a regression whose intervals are not conformal: the share of its values whose probability
  /// integral transform is in each tenth.
  std::vector<double> pit{};
};

}  // namespace dubito
