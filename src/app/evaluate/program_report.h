#pragma once

#include "dubito/evaluation.h"
#include "report/report.h"

namespace dubito {

/// Of a hand-written model, as evaluate_all takes it.
Report program_report(const Posterior& posterior, const Data& data, const EvaluateOptions& options);

}  // namespace dubito
