#pragma once

#include "posterior/contents.h"
#include "predictive/likelihoods/likelihood.h"

/// A likelihood as the distribution of a model's site.
namespace dubito {

/// The inputs that say what is known of each training target, besides its value: the ends of its
/// interval, or whether it is censored, or nothing.
std::vector<std::string> observation_inputs(const LikelihoodSpec& spec, bool has_censored);

/// Takes what the likelihood built, and a value for each of those inputs.
Distribution fitting_distribution(const LikelihoodSpec& spec, std::vector<Value> parameters,
                                  const std::vector<Value>& observations = {});

/// Gives a fitted outcome the likelihood's family, and none of those inputs.
void drop_observations(Outcome& outcome, const LikelihoodSpec& spec);

}  // namespace dubito
