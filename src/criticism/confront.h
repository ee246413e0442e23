#pragma once

#include <map>
#include <string>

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

/// One multivariate normal vector as a row for each element, given those before it that are not
/// missing. Under the model these rows' ranks are independent (Rosenblatt 1952).
PredictedAndObserved each_given_earlier(const PredictedAndObserved& both);

/// Finds censoring bounds that were set from the outcomes, as survival data's are when the bound
/// of a row that died is left open: some are open, and every other is reached. Such a row's
/// likelihood and rank are sound, but its value is no draw from its predictive.
class CensoringTally {
 public:
  void add(const PredictedAndObserved& both);
  [[nodiscard]] bool follows_outcomes() const;

 private:
  struct Seen {
    bool open = false;
    bool reached = false;
    bool unreached = false;
  };
  std::map<std::string, Seen> by_bound_;
};

/// Without the rows of which any value is missing. Each class counts as a row.
PredictedAndObserved known_rows(PredictedAndObserved both);

}  // namespace dubito
