#pragma once

#include <string>
#include <vector>

#include "criticism/trial.h"

/// What evaluate and score print. `targets` are the names of a regression's, if it has several,
/// and `classes` those of a classifier's.
namespace dubito {

std::string trial_text(const Trial& trial, const std::vector<std::string>& targets, double level,
                       const std::vector<std::string>& classes = {});

/// One object. JSON has no infinity or NaN, so such a score is null.
std::string trial_json(const Trial& trial, const std::vector<std::string>& targets,
                       const std::vector<std::string>& classes = {});

std::string four_digits(double value);

}  // namespace dubito
