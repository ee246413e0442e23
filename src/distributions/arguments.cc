#include "distributions/arguments.h"

#include "core/fail.h"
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

}  // namespace dubito
