#pragma once

#include "app/predict/predictor.h"
#include "report/monitor_report.h"

namespace dubito {

/// Of the query's data, at its level. Throws InputError if the model has no novelty.
MonitorReport monitor_report(const Predictor& predictor, const Query& query,
                             const Console& console);

std::string monitor_json(const MonitorReport& report);
std::string monitor_text(const MonitorReport& report);

}  // namespace dubito
