#include "distributions/bijection.h"

#include "dubito/ops.h"

namespace dubito {

const Bijection* bijection_onto(Support support) {
  static constexpr Bijection identity{.suffix = "",
                                      .constrain = [](const Value& u) { return u; },
                                      .log_jacobian = [](const Value& /*u*/) { return Value(0); }};
  static constexpr Bijection exponential{
      .suffix = ":log", .constrain = exp, .log_jacobian = [](const Value& u) { return sum(u); }};
  if (support == Support::classes) return nullptr;
  return support == Support::positive ? &exponential : &identity;
}

}  // namespace dubito
