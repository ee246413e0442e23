#pragma once

#include <string>
#include <vector>

#include "criticism/trial.h"

/// What evaluate and score print. `targets` are the names of a regression's, if it has several.
namespace dubito {

std::string trial_text(const Trial& trial, const std::vector<std::string>& targets, double level);

/// One object. JSON has no infinity or NaN, so such a score is null.
std::string trial_json(const Trial& trial, const std::vector<std::string>& targets);

std::string four_digits(double value);

}  // namespace dubito
