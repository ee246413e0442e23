#pragma once

#include <vector>

#include "app/compare/plan.h"
#include "report/report.h"

namespace dubito {

class Lead;

/// A trial for each method, repeat and split, taken from the folder or else made and kept there.
/// The fits run side by side, a thread each, and with a lead on every rank. One that fails does not
/// stop the others.
std::vector<MethodTrials> run_all(const CompareCommand& command, const ComparePlan& plan,
                                  const CompareFolder& folder, const Console& console, Lead* lead);

}  // namespace dubito
