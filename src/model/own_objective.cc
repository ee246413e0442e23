#include "model/own_objective.h"

#include <algorithm>

#include "core/fail.h"
#include "core/shape.h"
#include "distributions/family.h"
#include "dubito/ops.h"
#include "ops/compute.h"

namespace dubito {
namespace {

const std::string& name_of(const Value& variable) { return Node::of(variable).attributes.label; }

void require_term_of(const Model& model, const Value& term) {
  if (!term.shape().empty()) {
    fail("a term of a block's objective has shape {}, but must be a scalar. Take its sum.",
         to_string(term.shape()));
  }
  for (const Value& variable : variables_of({&term, 1})) {
    const auto is_this = [&](const Value& own) { return &Node::of(own) == &Node::of(variable); };
    if (std::ranges::any_of(model.inputs(), is_this) ||
        std::ranges::any_of(model.sites(), is_this, &Site::value)) {
      continue;
    }
    fail("a block's objective depends on \"{}\", which belongs to another model.",
         name_of(variable));
  }
}

Distribution given(const Site& site, const Bindings& earlier) {
  return Family::of(site.distribution)
      .make(substitute(Family::parameters_of(site.distribution), earlier));
}

/// A model of the inferred latents alone, to which the observed sites are inputs or constants.
struct Priors {
  Priors(const Model& whole, const Observations& observations, const SiteNames& simulated) {
    for (const Value& input : whole.inputs()) {
      values.emplace(name_of(input), model.input(name_of(input), input.shape()));
    }
    for (const Site& site : whole.sites()) {
      if (const auto data = observations.values.find(site.name);
          data != observations.values.end()) {
        const Value& value = data->second;
        values.emplace(site.name, value.per_row() ? model.input(site.name, value.shape()) : value);
      } else if (std::ranges::count(simulated, site.name) > 0) {
        values.emplace(site.name, row_draw(site, values, site.name + ":prior"));
      } else {
        values.emplace(site.name, declare(site));
      }
    }
    for (const auto& [name, value] : whole.factors()) {
      if (!own(value).per_row()) model.factor(name, own(value));
    }
    for (const auto& [name, value] : whole.deterministics()) model.deterministic(name, own(value));
  }

  [[nodiscard]] Value own(const Value& value) const { return substitute({&value, 1}, values)[0]; }

  Value declare(const Site& site) {
    const Distribution prior = given(site, values);
    if (!site.value.per_row())
      return model.random(site.name, prior, site.value.shape(), site.start);
    Value value = model.random_per_row(site.name, prior, site.value.shape());
    model.factor("~" + site.name, 0 * value);  // It may well be absent from this objective.
    return value;
  }

  Model model;
  Bindings values;  ///< For each input and site of the whole model.
};

}  // namespace

Value row_draw(const Site& site, const Bindings& earlier, const std::string& stream) {
  const Family& family = Family::of(site.distribution);
  if (!family.draw) {
    fail("site \"{}\" has the improper prior {}, so it cannot be simulated.", site.name,
         family.name);
  }
  const Value draw =
      draw_from(given(site, earlier), stream, {.shape = site.value.shape(), .per_row = true});
  return family.reparameterised ? draw : stop_gradient(draw);
}

void require_differentiable(const Site& site, const Model& model) {
  const Family& family = Family::of(site.distribution);
  if (family.reparameterised) return;
  for (const Value& variable : variables_of(Family::parameters_of(site.distribution))) {
    if (std::ranges::count(model.sites(), name_of(variable), &Site::name) == 0) continue;
    fail(
        "site \"{}\" is {}, so no gradient reaches \"{}\" through its draws. Make it continuous, "
        "or use the method likelihood-free.",
        site.name, family.name, name_of(variable));
  }
}

LogJoint log_joint_with(std::span<const Value> terms, const Model& model,
                        const Observations& observations, const BoundGuide& guide,
                        const SiteNames& simulated) {
  if (!observations.gaps.empty()) {
    fail("site \"{}\" has missing values, which only its own likelihood can leave out.",
         observations.gaps.begin()->first);
  }
  Priors priors(model, observations, simulated);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    require_term_of(model, terms[i]);
    const Value term = priors.own(terms[i]);
    if (term.per_row() && observations.rows == 0) {
      fail("a block's objective has a value for each row, but the data has no rows.");
    }
    priors.model.factor(fmt::format("~objective{}", i), term);
  }
  LogJoint joint = log_joint(
      priors.model, {.values = {}, .rows = observations.rows, .weight = observations.weight},
      {.stand_in = guide.stand_in});

  joint.observations = observations.values;
  joint.predicting.insert(observations.values.begin(), observations.values.end());
  for (const Site& site : model.sites()) {
    if (std::ranges::count(simulated, site.name) == 0) continue;
    joint.predicting.emplace(site.name, row_draw(site, joint.predicting, site.name + ":prior"));
  }
  return joint;
}

}  // namespace dubito
