#pragma once

#include <string>
#include <vector>

#include "app/predict/predictor.h"
#include "posterior/contents.h"

namespace dubito {

/// Throws unless there are classes for --by-class.
void require_classes(const Encoding& encoding);

/// The predictor's posterior, which must have no calibration, with one learnt from the rows.
Posterior calibrate_on(const Predictor& predictor, const Chunks& rows, bool by_class,
                       const Console& console);

/// As "temperature 1.31 and conformal sets, from 500 held-out rows".
std::string describe_calibration(const PosteriorContents& contents);

/// Why the predictor's conformal guarantee is empty at this level, or void with its draws.
std::vector<std::string> conformal_warnings(const Predictor& predictor, double level);

}  // namespace dubito
