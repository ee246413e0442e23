#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/grid.h"
#include "report/summary.h"

/// The report's tables. A comparison has a row for each method, and a lone model one for each
/// score.
namespace dubito {

Grid score_table(const Report& report, std::span<const MethodSummary> summaries);

/// Each target's own scores, if a regression has several.
Grid target_table(const Report& report, std::span<const MethodSummary> summaries);

/// The AUROC of each measure of uncertainty, for errors and for a second data set.
std::vector<Grid> detection_tables(const Report& report, std::span<const MethodSummary> summaries);

Grid association_table(const Report& report, std::span<const MethodSummary> summaries,
                       const std::string& shift);

}  // namespace dubito
