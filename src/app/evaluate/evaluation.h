#pragma once

#include "app/predict/predictor.h"
#include "criticism/trial.h"

namespace dubito {

struct EvaluationOptions {
  double level = 0.9;
  Index bins = 15;
  RobustnessChecks stress{};
  bool for_report = false;          ///< Also gathers images and weights.
  std::optional<DataSource> ood{};  ///< Rows in memory, of which stress.ood is then the name.
};

/// Throws unless such data can be put under that stress.
void check_stress(const RobustnessChecks& stress, const Encoding& encoding);

/// Scores the predictor on the rows, going through them once. They stay in memory only to be
/// shifted or shown.
Trial examine(const Predictor& predictor, const Chunks& rows, const EvaluationOptions& evaluation,
              const Console& console);

}  // namespace dubito
