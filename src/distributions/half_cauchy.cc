#include <numbers>

#include "distributions/family.h"
#include "dubito/ops.h"

namespace dubito {
namespace {

Value log_density(Parameters parameters, const Value& x) {
  const Value& scale = parameters[0];
  return -log(std::numbers::pi / 2 * scale) - log1p(square(x / scale));
}

Value residual(Parameters parameters, const Value& x) {
  return (log(parameters[0]) - log(x)) / std::numbers::sqrt2;
}

}  // namespace

Distribution HalfCauchy(const Value& scale) {
  static const Family family{.name = "half-cauchy",
                             .parameter_names = {"scale"},
                             .support = Support::positive,
                             .log_prob = log_density,
                             .residual = residual};
  return family.make({positive_parameter("HalfCauchy", "scale", scale)});
}

}  // namespace dubito
