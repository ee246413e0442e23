#include "distributions/arguments.h"

#include <cmath>

#include "core/fail.h"
#include "graph/op.h"
#include "ops/broadcast.h"
#include "ops/compute.h"
#include "ops/internal.h"

namespace dubito {

void check_parameter(std::string_view who, std::string_view name, const Value& value,
                     std::string_view wanted, bool (*accepts)(double)) {
  const std::optional<Tensor> numbers = known_numbers(value);
  for (Index i = 0; numbers && i < numbers->size(); ++i) {
    const double number = (*numbers)[i];
    if (!accepts(number)) fail("{}: the {} is {}, but must be {}.", who, name, number, wanted);
  }
}

Value underflow_floor() {
  // Only float32 rounds the sum to 1, and has no room for the square of a tinier scale.
  return 1e-10 * equal(Value(1) + 1e-10, 1) + 1e-100;
}

Value positive_parameter(std::string_view who, std::string_view name, const Value& value) {
  check_parameter(who, name, value, "positive", [](double x) { return x > 0; });
  if (Node::of(value).attributes.tensor) return value;
  return value + underflow_floor();
}

Value log_of_positive(std::string_view who, std::string_view name, const Value& value) {
  const Value lifted = positive_parameter(who, name, value);
  return is_exp(Node::of(value)) ? exact_log(value) : log(lifted);
}

Value checked_logit(std::string_view who, const Value& probability) {
  check_parameter(who, "probability", probability, "from 0 to 1 (for a logit, pass its sigmoid)",
                  [](double x) { return x >= 0 && x <= 1; });
  if (Node::of(probability).op->name == "sigmoid" || known_numbers(probability)) {
    return logit(probability);
  }
  return log_of_positive(who, "probability", probability) -
         log(1 - probability + underflow_floor());
}

Value checked_trials(std::string_view who, const Value& trials) {
  check_parameter(who, "number of trials", trials, "a whole number, 0 or more",
                  [](double x) { return x >= 0 && x < 0x1p53 && x == std::floor(x); });
  return trials;
}

void check_range(std::string_view who, const Value& lower, const Value& upper, bool may_meet) {
  broadcast_type(who, type_of(lower), type_of(upper));
  check_parameter(
      who, "upper bound less the lower", upper - lower, may_meet ? "0 or more" : "positive",
      may_meet ? +[](double x) { return x >= 0; } : +[](double x) { return x > 0; });
}

}  // namespace dubito
