#pragma once

#include <functional>

#include "dubito/fit.h"

namespace dubito {

/// What runs a command's inference: `fit`, or one rank's part in it.
using Fitter =
    std::function<Posterior(const Model&, const Data&, const Method&, const FitOptions&)>;

inline Posterior fit_alone(const Model& model, const Data& data, const Method& method,
                           const FitOptions& options) {
  return fit(model, data, method, options);
}

}  // namespace dubito
