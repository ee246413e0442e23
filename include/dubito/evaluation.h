#pragma once

#include <map>
#include <string>
#include <vector>

#include "dubito/posterior.h"

/// What `dubito evaluate --report` gives, for a model of your own. See docs/library.md.
namespace dubito {

struct EvaluateOptions {
  double level = 0.9;  ///< Of intervals and conformal sets.
  Index bins = 15;     ///< Of confidence, for a classifier's calibration error.
  DrawOptions draws{};
};

struct Evaluation {
  std::map<std::string, double> scores{};  ///< By the keys of docs/measures.md.
  std::vector<std::string> verdict{};      ///< A few sentences on whether to believe it.
  std::string text{};                      ///< The scores, as tables.
  std::string html{};                      ///< One page with all of these, and their charts.
};

/// Of the site that the posterior predicts, in any family. `data` holds it and the inputs. Rows
/// where it is missing are left out.
Evaluation evaluate_all(const Posterior& posterior, const Data& data,
                        const EvaluateOptions& options = {});

}  // namespace dubito
