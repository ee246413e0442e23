#pragma once

#include "app/predict/predictor.h"
#include "report/report.h"

namespace dubito {

/// The partial dependence (Friedman 2001) on each of the most relevant columns of a table, over
/// `rows`, which have their cells.
std::vector<ColumnEffect> leading_effects(const Predictor& predictor, const Examples& rows,
                                          double level);

}  // namespace dubito
