#include "core/fail.h"
#include "core/shape.h"
#include "distributions/family.h"
#include "dubito/ops.h"

namespace dubito {

Distribution Categorical(const Value& logits) {
  static const Family family{
      .name = "categorical",
      .parameter_names = {"logits"},
      .support = Support::classes,
      .log_prob = [](Parameters p, const Value& x) { return gather(log_softmax(p[0]), x); }};
  if (logits.shape().size() != 1) {
    fail("Categorical: the logits have shape {}, but must be a vector.", to_string(logits.shape()));
  }
  return family.make({logits});
}

}  // namespace dubito
