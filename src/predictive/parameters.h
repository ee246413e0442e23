#pragma once

#include <span>
#include <string>
#include <vector>

#include "dubito/predictive.h"

/// Checked access, in double, to the parameters of a Predictive.
namespace dubito {

/// The parameter `name`. It must have the named `axes`, of which only the first may be empty.
const Tensor& parameter_of(const Predictive& predictive, const std::string& name,
                           const std::vector<std::string>& axes);

/// Copies one entry of a tensor's first axis, whatever its element type.
void copy_row(const Tensor& tensor, Index row, std::vector<double>& values);

/// log(mean of exp(values)), without overflow: the log density of an equal mixture. It takes the
/// first value and every `stride`th after it.
double log_mean_exp(std::span<const double> values, Index stride = 1);

}  // namespace dubito
