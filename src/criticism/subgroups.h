#pragma once

#include <vector>

#include "criticism/assessment.h"
#include "criticism/row_scores.h"

/// Scores within parts of the rows, since a mean over all of them can hide a part that fails.
namespace dubito {

// These leave out the groups that have no rows. No row may be NaN, but for its `in_set`.

std::vector<Subgroup> by_class(const std::vector<ClassRow>& rows);

/// Of the probability of the second class if there are just two, and else of the confidence.
std::vector<Subgroup> by_tenth(const std::vector<ClassRow>& rows);

/// Of the predictive mean.
std::vector<Subgroup> by_tenth(const std::vector<RegressionRow>& rows);

/// Makes one group of all those that have the same index, in the order of the indices.
std::vector<Subgroup> merged(const std::vector<Subgroup>& groups);

/// As many as a table should show: all of up to 20, or else the 20 that are least covered, or
/// without sets the least accurate. Of equals, the larger comes first.
std::vector<Subgroup> worst_classes(std::vector<Subgroup> classes);

/// The groups whose coverage is below the level by an exact binomial test, at 2.5% over them all
/// (Bonferroni). The least covered comes first.
std::vector<Subgroup> undercovered(const std::vector<Subgroup>& groups, double level);

}  // namespace dubito
