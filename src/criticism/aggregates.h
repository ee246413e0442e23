#pragma once

#include <vector>

#include "criticism/assessment.h"
#include "criticism/row_scores.h"

/// From scored rows to scores and curves, under the keys of docs/measures.md.
namespace dubito {

/// Those of a model that knows only how common each class is.
Scores baseline_scores(const std::vector<double>& class_counts);

Scores mean_scores(const std::vector<ClassRow>& rows, const ScoringOptions& options);
Scores mean_scores(const std::vector<RegressionRow>& rows);

// These add all but the means. No row may be NaN, unless it is foreign.

void add_findings(Assessment& assessment, const std::vector<ClassRow>& rows,
                  const std::vector<ClassRow>& foreign, Index bins);
void add_findings(Assessment& assessment, const std::vector<std::vector<RegressionRow>>& targets,
                  const std::vector<RegressionRow>& foreign, const ScoringOptions& options);

}  // namespace dubito
