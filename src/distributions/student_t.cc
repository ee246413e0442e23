#include <numbers>

#include "distributions/family.h"
#include "dubito/ops.h"

namespace dubito {
namespace {

Value log_density(Parameters parameters, const Value& x) {
  const Value& freedom = parameters[0];
  const Value& scale = parameters[2];
  const Value power = 0.5 * (freedom + 1);
  const Value constant =
      lgamma(power) - lgamma(0.5 * freedom) - 0.5 * log(std::numbers::pi * freedom);
  return constant - log(scale) - power * log1p(square((x - parameters[1]) / scale) / freedom);
}

Value residual(Parameters parameters, const Value& x) {
  const Value& freedom = parameters[0];
  return (parameters[1] - x) * stop_gradient(sqrt((freedom + 1) / (freedom + 3)) / parameters[2]);
}

}  // namespace

Distribution StudentT(const Value& degrees_of_freedom, const Value& location, const Value& scale) {
  static const Family family{.name = "student-t",
                             .parameter_names = {"degrees_of_freedom", "location", "scale"},
                             .support = Support::real,
                             .log_prob = log_density,
                             .residual = residual};
  return family.make({positive_parameter("StudentT", "degrees of freedom", degrees_of_freedom),
                      location, positive_parameter("StudentT", "scale", scale)});
}

}  // namespace dubito
