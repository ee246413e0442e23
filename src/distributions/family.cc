#include "distributions/family.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <mutex>

#include "core/fail.h"
#include "core/shape.h"
#include "ops/broadcast.h"
#include "ops/compute.h"
#include "ops/families/noise.h"
#include "ops/internal.h"

namespace dubito {

Value Randomness::normal() const { return normal_noise(stream, type); }

Value Randomness::uniform() const { return uniform_noise(stream, type); }

Value Randomness::log_gamma(const Value& concentration) const {
  return log_gamma_quantile(concentration, uniform());
}

Randomness Randomness::branch(std::string_view label) const {
  return {fmt::format("{}:{}", stream, label), type};
}

Distribution Family::make(std::vector<Value> parameters) const {
  Distribution distribution(*this, std::move(parameters));
  draw_type(distribution);  // Reports shapes that do not broadcast, here where they were written.
  return distribution;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): try_emplace moves from it.
const Family& Family::kept(Family family) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::vector<Index>>, Family> families;
  const std::scoped_lock lock(mutex);
  std::pair key{family.name, family.parameter_axes};
  return families.try_emplace(std::move(key), std::move(family)).first->second;
}

Type draw_type(const Distribution& distribution) {
  const Family& family = Family::of(distribution);
  const Parameters parameters = Family::parameters_of(distribution);
  Type type;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    Type batch = type_of(parameters[i]);
    if (std::ssize(batch.shape) < family.axes_of(i)) {
      fail("{}: the parameter \"{}\" has shape {}, but must be a {}.", family.name,
           family.parameter_names[i], to_string(batch.shape),
           family.axes_of(i) == 1 ? "vector" : "matrix");
    }
    batch.shape.resize(batch.shape.size() - family.axes_of(i));
    type = broadcast_type(family.name, type, batch);
  }
  type.shape = concatenated(type.shape, event_shape(distribution));
  return type;
}

Shape event_shape(const Distribution& distribution) {
  const Family& family = Family::of(distribution);
  return family.event_shape ? family.event_shape(Family::parameters_of(distribution)) : Shape{};
}

Value draw_from(const Distribution& distribution, const std::string& stream, const Type& type) {
  const Family& family = Family::of(distribution);
  if (!family.draw) fail("the {} prior is improper, so it has no draws.", family.name);
  return family.draw(Family::parameters_of(distribution),
                     {stream, broadcast_type(family.name, draw_type(distribution), type)});
}

bool is_discrete(Support support) {
  return support == Support::binary || support == Support::classes || support == Support::counts;
}

std::optional<Index> value_count(const Distribution& distribution) {
  const Family& family = Family::of(distribution);
  if (!is_discrete(family.support)) return std::nullopt;
  const std::optional<Value> upper = family.bounds(Family::parameters_of(distribution)).upper;
  const std::optional<Tensor> numbers = upper ? known_numbers(*upper) : std::nullopt;
  if (!numbers) return std::nullopt;
  double largest = 0;
  for (Index i = 0; i < numbers->size(); ++i) largest = std::max(largest, (*numbers)[i]);
  if (std::isinf(largest)) return std::nullopt;
  return static_cast<Index>(largest) + 1;
}

Value unchecked_log_prob(const Distribution& distribution, const Value& x) {
  return Family::of(distribution).log_prob(Family::parameters_of(distribution), x);
}

Value total_log_prob(const Distribution& distribution, const Value& x) {
  if (const auto& fast_total = Family::of(distribution).fast_total) {
    if (auto total = fast_total(Family::parameters_of(distribution), x)) return *total;
  }
  return sum(unchecked_log_prob(distribution, x));
}

Value log_prob_of_present(const Distribution& distribution, const Value& x) {
  const Value present = equal(x, x);
  const Value filled = where_positive(x, present);
  if (const auto& marginal = Family::of(distribution).marginal_log_prob) {
    return marginal(Family::parameters_of(distribution), filled, present);
  }
  const Index axes = std::ssize(event_shape(distribution));
  const Value partial =
      where_positive(std::numeric_limits<double>::quiet_NaN(), sum_last(present, axes));
  return where(sum_last(1 - present, axes), partial, distribution.log_prob(filled));
}

std::optional<Value> total_kl(const Distribution& q, const Distribution& p, const Shape& shape) {
  const std::optional<Value> each = kl_divergence(q, p);
  if (!each) return std::nullopt;
  const Shape batch(shape.begin(), shape.end() - std::ssize(event_shape(p)));
  return sum(broadcast_to(*each, batch));
}

}  // namespace dubito
