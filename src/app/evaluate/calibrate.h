#pragma once

#include "app/predict/predictor.h"

namespace dubito {

/// The predictor's posterior, with a calibration from these rows in place of any that it had.
Posterior calibrate_afresh(const Predictor& predictor, const DataSource& data, bool by_class,
                           const Console& console);

}  // namespace dubito
