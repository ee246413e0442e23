#pragma once

#include <span>
#include <string>

#include "report/drawing/chart.h"
#include "report/summary.h"

/// The report's charts. One for which there is no data has no panels.
namespace dubito {

using Summaries = std::span<const MethodSummary>;

Chart reliability_chart(const Report& report, Summaries summaries);
Chart coverage_chart(const Report& report, Summaries summaries);
Chart shift_chart(const Report& report, Summaries summaries, const std::string& shift);
Chart weights_chart(const Report& report, Summaries summaries);
Chart risk_chart(const Report& report, Summaries summaries);
Chart predicted_chart(const Report& report, Summaries summaries);

/// Whether the coverage chart has a histogram of ranks, which is for a lone model.
bool shows_pit(Summaries summaries);

}  // namespace dubito
