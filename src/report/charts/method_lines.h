#pragma once

#include <functional>
#include <span>
#include <vector>

#include "report/drawing/chart.h"
#include "report/summary.h"

/// What charts with a line for each method share.
namespace dubito {

/// The mean, within one standard error either way.
Datum datum_at(double x, const Spread& y);

/// For each method that has the curve, its mean over the trials.
std::vector<Series> mean_curves(std::span<const MethodSummary> summaries,
                                const std::function<Curve(const Trial&)>& curve_of);

/// Empty for a lone model.
std::vector<LegendEntry> method_legend(const Report& report,
                                       std::span<const MethodSummary> summaries);

/// For a legend's entry that stands for every method.
Pen sample_pen(std::span<const MethodSummary> summaries);

}  // namespace dubito
