#include "distributions/arguments.h"
#include "distributions/family.h"
#include "distributions/tails.h"
#include "ops/internal.h"

namespace dubito {
namespace {

Value laplace_draw(Parameters p, const Randomness& noise) {
  const Value centred = 2 * noise.uniform() - 1;
  return p[0] + p[1] * (1 - 2 * greater(centred, 0)) * log1p(-abs(centred));
}

Value laplace_divergence(Parameters q, Parameters p) {
  const Value distance = abs(q[0] - p[0]);
  return (distance + q[1] * exp(-distance / q[1])) / p[1] + log(p[1]) - log(q[1]) - 1;
}

}  // namespace

Distribution Laplace(const Value& location, const Value& scale) {
  static const Family family{
      .name = "laplace",
      .parameter_names = {"location", "scale"},
      .log_prob = [](Parameters p,
                     const Value& x) { return -log(2 * p[1]) - abs(x - p[0]) / p[1]; },
      .draw = laplace_draw,
      .mean = [](Parameters p) { return p[0]; },
      .variance = [](Parameters p) { return 2 * square(p[1]); },
      .divergence = laplace_divergence,
      .typical = [](Parameters p) { return p[0]; },
      .residual = [](Parameters p, const Value& x) { return (p[0] - x) / stop_gradient(p[1]); },
      .tails = [](Parameters p) { return real_tails({Law::laplace}, p[0], p[1]); }};
  return family.make({location, positive_parameter("Laplace", "scale", scale)});
}

}  // namespace dubito
