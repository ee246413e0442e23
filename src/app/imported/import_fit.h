#pragma once

#include "app/fit/fitter.h"
#include "app/imported/backbone.h"

namespace dubito {

struct ImportedFit {
  PosteriorContents contents;
  bool by_features = false;       ///< Its features alone are to say which rows are unfamiliar.
  std::vector<double> factors{};  ///< As Novelty has them.
  std::optional<FeatureSet> features{};  ///< If the posterior is still one of these.
};

/// The posterior of a command whose network is an ONNX file.
ImportedFit fit_imported(const FitCommand& command, const Method& method, const TrainingSet& set,
                         const FitOptions& options, const Console& console, const Fitter& fitter);

}  // namespace dubito
