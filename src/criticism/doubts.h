#pragma once

#include <string>
#include <vector>

#include "criticism/row_scores.h"

/// The measures by which rows are ranked. Sums round differently in each order of the classes and
/// the draws, so values that only rounding parts are made equal: else noise would rank them.
namespace dubito {

/// One measure of doubt about each row.
struct Doubt {
  std::string name;
  std::vector<double> own;
  std::vector<double> foreign;
};

std::vector<Doubt> doubts_of(const std::vector<ClassRow>& own,
                             const std::vector<ClassRow>& foreign);
std::vector<Doubt> doubts_of(const std::vector<RegressionRow>& own,
                             const std::vector<RegressionRow>& foreign);

/// Of the second of two classes.
std::vector<double> positive_probabilities(const std::vector<ClassRow>& rows);

}  // namespace dubito
