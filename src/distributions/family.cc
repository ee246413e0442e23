#include "distributions/family.h"

#include "core/fail.h"
#include "dubito/ops.h"
#include "ops/broadcast.h"

namespace dubito {

Distribution::Distribution(const Family& family, std::vector<Value> parameters)
    : family_(&family), parameters_(std::move(parameters)) {}

Value Distribution::log_prob(const Value& x) const { return family_->log_prob(parameters_, x); }

Distribution Family::make(std::vector<Value> parameters) const {
  Distribution distribution(*this, std::move(parameters));
  draw_type(distribution);  // Reports shapes that do not broadcast, here where they were written.
  return distribution;
}

Type draw_type(const Distribution& distribution) {
  const Family& family = Family::of(distribution);
  Type type;
  for (const Value& parameter : Family::parameters_of(distribution)) {
    type = broadcast_type(family.name, type, type_of(parameter));
  }
  if (family.support == Support::classes) type.shape.pop_back();
  return type;
}

Value total_log_prob(const Distribution& distribution, const Value& x) {
  if (const auto fast_total = Family::of(distribution).fast_total) {
    if (auto total = fast_total(Family::parameters_of(distribution), x)) return *total;
  }
  return sum(distribution.log_prob(x));
}

Value positive_parameter(std::string_view who, std::string_view name, const Value& value) {
  const std::optional<Tensor>& constant = Node::of(value).attributes.tensor;
  if (!constant) return value + 1e-10;
  for (Index i = 0; i < constant->size(); ++i) {
    const double number = (*constant)[i];
    if (!(number > 0)) fail("{}: the {} is {}, but must be positive.", who, name, number);
  }
  return value;
}

}  // namespace dubito
