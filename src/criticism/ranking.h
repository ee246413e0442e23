#pragma once

#include <span>
#include <vector>

#include "criticism/assessment.h"

/// How well a probability, or a measure of doubt, puts rows in order.
namespace dubito {

struct RankedRow {
  double score = 0;  ///< Should be higher on the positives.
  bool positive = false;
  double weight = 1;
};

/// A computed value, and how far rounding may have moved it.
struct Rounded {
  double value = 0;
  double error = 0;
};

/// The values, with those that only rounding parts made equal. Each run takes its least value, and
/// holds those that lie within their error of it, so that near neighbours never form a chain.
std::vector<double> with_ties(std::span<const Rounded> values);

/// The chance that a positive exceeds a negative, a tie counting a half. NaN if either side is
/// empty or holds NaN.
double auroc(std::vector<RankedRow> rows);

/// The mean, over the positives, of the precision among the rows that score at least as high. NaN
/// if there is no positive, or a score is NaN.
double average_precision(std::vector<RankedRow> rows);

/// What flagging the rows whose score is at least the threshold would do. A rate of no rows is NaN.
OperatingPoint operating_point(std::span<const RankedRow> rows, double threshold);

/// Element k is the mean loss of the k + 1 rows of least doubt. Rows of equal doubt share their
/// mean loss and weight, so order does not matter. No doubt may be NaN.
std::vector<double> selective_risks(std::span<const double> doubts, std::span<const double> losses,
                                    std::span<const double> weights = {});

}  // namespace dubito
