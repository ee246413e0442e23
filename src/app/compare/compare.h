#pragma once

#include "app/compare/plan.h"
#include "report/report.h"

namespace dubito {

class Lead;

/// Runs the command's trials and writes its folder. A trial that failed says why in the report.
Report comparison_of(const CompareCommand& command, const GivenRows& given, const Console& console,
                     Lead* lead = nullptr);

}  // namespace dubito
