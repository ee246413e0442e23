#pragma once

#include <vector>

#include "report/grid.h"
#include "report/summary.h"

/// One method's tables by class, by tenth of the prediction and by threshold.
namespace dubito {

/// With many classes, only those that fare worst.
Grid class_table(const Report& report, const MethodSummary& summary);

/// One for each target.
std::vector<Grid> tenth_tables(const Report& report, const MethodSummary& summary);

/// Empty unless there are just two classes.
Grid threshold_table(const Report& report, const MethodSummary& summary);

}  // namespace dubito
