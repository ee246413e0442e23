#pragma once

#include "dubito/model.h"
#include "dubito/posterior.h"

/// Running a model forwards. Each draw is a whole simulated data set, in float64: a site is
/// [draws, rows, shape...] if it has a value for each row, and else [draws, shape...].
///
/// `data` is as `fit` takes it. It gives the inputs, and any site that it names is simulated afresh
/// in the shape that it has there. Sites that depend on an input need not be named.
namespace dubito {

/// Every site, drawn from the priors; 100 draws by default. Throws InputError for a flat prior.
Data prior_predictive(const Model& model, const Data& data = {}, const DrawOptions& options = {});

/// Every site, with the global latents that the posterior holds taken from its draws and the others
/// simulated. The model may have more sites than the one that was fitted.
Data posterior_predictive(const Model& model, const Posterior& posterior, const Data& data = {},
                          const DrawOptions& options = {});

/// The site that Posterior::predict predicts, as [draws, rows, shape...]. It needs no model, and
/// keeps what the method put into the posterior: dropout's masks, or Laplace's linearisation.
Tensor posterior_predictive(const Posterior& posterior, const Data& inputs,
                            const DrawOptions& options = {});

}  // namespace dubito
