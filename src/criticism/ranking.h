#pragma once

#include <span>
#include <vector>

/// How well a measure of doubt puts rows in order.
namespace dubito {

/// The chance that a positive exceeds a negative, a tie counting a half. NaN if either side is
/// empty or holds NaN.
double auroc(std::span<const double> positives, std::vector<double> negatives);

/// Element k is the mean loss of the k + 1 rows of least doubt. Rows of equal doubt share their
/// mean loss, so order does not matter. No doubt may be NaN.
std::vector<double> selective_risks(std::span<const double> doubts, std::span<const double> losses);

}  // namespace dubito
