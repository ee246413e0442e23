// A mixture's parameters are its logits [batch..., k], and then those of its components, which are
// broadcast so that they draw [batch..., k, event...].

#include <algorithm>

#include "core/fail.h"
#include "core/shape.h"
#include "distributions/derived/derived.h"
#include "distributions/family.h"
#include "distributions/outcome.h"
#include "distributions/tails.h"
#include "ops/internal.h"

namespace dubito {
namespace {

struct Mixing {
  const Family* base;
  Index event_axes;

  [[nodiscard]] Distribution components(Parameters p) const {
    return base->make({p.begin() + 1, p.end()});
  }

  [[nodiscard]] Shape event(Parameters p) const {
    const Shape shape = draw_type(components(p)).shape;
    return {shape.end() - event_axes, shape.end()};
  }

  /// Gives `weights` [..., k] unit axes in the event's place.
  [[nodiscard]] Value spread(const Value& weights) const {
    return reshape(weights, concatenated(weights.shape(), Shape(event_axes, 1)));
  }

  [[nodiscard]] Value average(Parameters p, const Value& values) const {
    return sum(spread(softmax(p[0])) * values, -1 - event_axes);
  }

  [[nodiscard]] Value log_prob(Parameters p, const Value& x) const {
    const Distribution each = components(p);
    const Value densities = sum_last(unchecked_log_prob(each, with_unit_axis(x, event_axes)),
                                     event_axes - std::ssize(event_shape(each)));
    return log_total(log_softmax(p[0]) + densities);
  }

  /// Draws from every component, and keeps one.
  [[nodiscard]] Value draw(Parameters p, const Randomness& noise) const {
    const Index count = p[0].shape().back();
    Type choice = noise.type;
    choice.shape.resize(choice.shape.size() - event_axes);
    Randomness each = noise.branch("components");
    each.type.shape.insert(each.type.shape.end() - event_axes, count);
    const Value chosen = draw_from(Categorical(p[0]), noise.stream, choice);
    const Value mask = spread(equal(with_unit_axis(chosen), counting_numbers(count)));
    return sum(where_positive(base->draw(p.subspan(1), each), mask), -1 - event_axes);
  }

  [[nodiscard]] Value mean(Parameters p) const { return average(p, components(p).mean()); }

  [[nodiscard]] Value variance(Parameters p) const {
    const Distribution each = components(p);
    return average(p, each.variance() + square(each.mean() - with_unit_axis(mean(p), event_axes)));
  }

  /// The least that hold every component's.
  [[nodiscard]] Bounds bounds(Parameters p) const {
    const auto largest = [&](const Value& x) {
      return x.shape().empty() ? x : max(x, -1 - event_axes);
    };
    Bounds bounds = base->bounds(p.subspan(1));
    if (!bounds.lower.shape().empty()) bounds.lower = -largest(-bounds.lower);
    if (bounds.upper) bounds.upper = largest(*bounds.upper);
    return bounds;
  }

  [[nodiscard]] Value allows(Parameters p, const Value& x) const {
    return max(base->allows(p.subspan(1), with_unit_axis(x, event_axes)), -1 - event_axes);
  }

  [[nodiscard]] TailMasses tails(Parameters p) const {
    return {[logits = p[0], each = base->tails(p.subspan(1))](const Value& x, const Value& above) {
      return log_total(log_softmax(logits) +
                       each.log_mass(with_unit_axis(x), with_unit_axis(above)));
    }};
  }

  /// Each component is truncated, and keeps the share of its weight that lay in the range.
  [[nodiscard]] Distribution truncated(Parameters p, const Value& lower, const Value& upper) const {
    const Value low = with_unit_axis(lower);
    const Value high = with_unit_axis(upper);
    return Mixture(p[0] + log_mass_within(components(p), low, high),
                   truncated_to(components(p), low, high));
  }
};

const Family& mixture_of(const Family& base, Index event_axes, Index base_event_axes) {
  const Mixing mixing{&base, event_axes};
  Family family{.name = "mixture-of-" + base.name,
                .parameter_names = {"mixing_logits"},
                .parameter_axes = {1},
                .event_shape = std::bind_front(&Mixing::event, mixing),
                .support = base.support,
                .includes_bounds = base.includes_bounds,
                .defined_at_bounds = base.defined_at_bounds,
                .log_prob = std::bind_front(&Mixing::log_prob, mixing),
                .draw = std::bind_front(&Mixing::draw, mixing),
                .reparameterised = false,
                .mean = std::bind_front(&Mixing::mean, mixing),
                .variance = std::bind_front(&Mixing::variance, mixing),
                .base = &base,
                .has_atoms = base.has_atoms};
  if (base.allows) {
    family.allows = std::bind_front(&Mixing::allows, mixing);
    family.requirement = [&base](Parameters p) { return base.requirement(p.subspan(1)); };
  }
  if (base.tails && event_axes == 0) {
    family.tails = std::bind_front(&Mixing::tails, mixing);
    family.truncated = std::bind_front(&Mixing::truncated, mixing);
  }
  if (base.bounds) family.bounds = std::bind_front(&Mixing::bounds, mixing);
  for (std::size_t i = 0; i < base.parameter_names.size(); ++i) {
    family.parameter_names.push_back(base.parameter_names[i]);
    family.parameter_axes.push_back(1 + event_axes - base_event_axes + base.axes_of(i));
  }
  return Family::kept(std::move(family));
}

}  // namespace

Distribution Mixture(const Value& logits, const Distribution& components) {
  const Family& base = Family::of(components);
  if (std::ranges::count(base.parameter_names, "mixing_logits") > 0 ||
      base.support == Support::ordered || !base.draw) {
    fail("Mixture: the components are {}, but must be proper, and neither mixed nor ordered.",
         base.name);
  }
  const Shape shape = draw_type(components).shape;
  const Index event_axes = std::ssize(shape) - std::ssize(logits.shape());
  const Index base_event_axes = std::ssize(event_shape(components));
  if (logits.shape().empty() || event_axes < base_event_axes ||
      !std::equal(logits.shape().begin(), logits.shape().end(), shape.begin())) {
    fail("Mixture: the logits have shape {} and the components {}, but must be [k] and [k, ...].",
         to_string(logits.shape()), to_string(shape));
  }
  std::vector<Value> parameters = broadcast_parameters(components, shape);
  parameters.insert(parameters.begin(), logits);
  return mixture_of(base, event_axes, base_event_axes).make(std::move(parameters));
}

}  // namespace dubito
