#pragma once

#include <string>
#include <vector>

#include "report/report.h"

/// A comparison's results as text. The CSV columns are a promise: add, and never rename.
namespace dubito {

/// A line for each trial on clean rows, and for each severity of each shift.
std::string results_csv(const std::vector<MethodTrials>& contenders);

std::string associations_csv(const std::vector<MethodTrials>& contenders);

/// The main scores' means and standard errors over the trials, for a terminal.
std::string summary_table(const Report& report);

}  // namespace dubito
