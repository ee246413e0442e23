#include "core/fail.h"
#include "core/shape.h"
#include "distributions/family.h"
#include "dubito/ops.h"

namespace dubito {
namespace {

/// 2 sqrt(p), once for each element of `x`. By the logits, its J' J is diag(p) - p p'.
Value residual(Parameters parameters, const Value& x) {
  return 2 * exp(0.5 * log_softmax(parameters[0])) +
         0 * reshape(x, concatenated(x.shape(), Shape{1}));
}

}  // namespace

Distribution Categorical(const Value& logits) {
  static const Family family{
      .name = "categorical",
      .parameter_names = {"logits"},
      .support = Support::classes,
      .log_prob = [](Parameters p, const Value& x) { return gather(log_softmax(p[0]), x); },
      .residual = residual};
  if (logits.shape().size() != 1) {
    fail("Categorical: the logits have shape {}, but must be a vector.", to_string(logits.shape()));
  }
  return family.make({logits});
}

}  // namespace dubito
