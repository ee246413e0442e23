#pragma once

#include "app/evaluate/evaluation.h"
#include "report/report.h"

namespace dubito {

/// Scores the predictor on the rows. The report has one contender, with one trial, and takes its
/// names from the query.
Report evaluation_of(const Predictor& predictor, const Chunks& rows, const Query& query,
                     const EvaluationOptions& evaluation, const Console& console);

/// Prints the scores of such a report, and writes its page unless `page` is empty.
void present(const Report& report, bool json, const std::filesystem::path& page,
             const Console& console);

}  // namespace dubito
