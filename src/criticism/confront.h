#pragma once

#include "dubito/posterior.h"

namespace dubito {

struct PredictedAndObserved {
  Predictive predictive;
  Tensor observed;  ///< [rows, the site's shape...]
};

/// What the posterior predicts of the data's site. One that was observed as a whole is one row.
PredictedAndObserved confront(const Posterior& posterior, Data data, const DrawOptions& options);

/// With a row for each element of a row that has a distribution of its own.
PredictedAndObserved by_element(const PredictedAndObserved& both);

/// Without the rows of which any value is missing. Each class counts as a row.
PredictedAndObserved known_rows(PredictedAndObserved both);

}  // namespace dubito
