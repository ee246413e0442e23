#include "core/fail.h"
#include "distributions/family.h"
#include "ops/internal.h"

namespace dubito {
namespace {

Value no_density(Parameters /*p*/, const Value& /*x*/) {
  fail(
      "an Implicit distribution has no density. Fit its model by adversarial or likelihood-free, "
      "and simulate it with posterior_predictive.");
}

}  // namespace

Distribution Implicit(const Value& value) {
  static const Family family{
      .name = "implicit",
      .parameter_names = {"value"},
      .log_prob = no_density,
      .draw = [](Parameters p, const Randomness& noise) { return expand(p[0], noise.type); },
      .mean = [](Parameters p) { return p[0]; },
      .variance = [](Parameters p) { return 0 * p[0]; }};
  return family.make({value});
}

}  // namespace dubito
