#pragma once

#include <span>
#include <string>

namespace dubito {

/// A posterior predictive check, as the text of an SVG file: the histogram of a statistic over
/// replicated data sets, with its observed value marked. The p-value that it states is the share
/// of the replicates that are at least the observed value; near 0 or 1, the model misfits.
std::string plot_check(std::span<const double> replicated, double observed,
                       const std::string& statistic);

}  // namespace dubito
