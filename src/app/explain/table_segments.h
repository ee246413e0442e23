#pragma once

#include "app/predict/predictor.h"
#include "criticism/segments.h"

namespace dubito {

/// Of rows that have their cells and their targets, of which the first is scored.
Segments table_segments(const Predictor& predictor, const Examples& rows, double level,
                        const Console& console);

}  // namespace dubito
