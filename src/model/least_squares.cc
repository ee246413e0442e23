#include "model/least_squares.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/fail.h"
#include "model/guides/guide.h"
#include "model/weight_layers.h"
#include "ops/internal.h"
#include "ops/loops/nodes.h"
#include "ops/tangent.h"

namespace dubito {
namespace {

using Sites = std::vector<const Site*>;
using Users = std::unordered_map<const Node*, std::vector<const Node*>>;

bool moves(const Site& site, std::span<const Value> values) {
  return std::ranges::any_of(tangents(values, {{site.name, site.value}}), &Tangent::has_value);
}

/// None for a flat prior, which has no curvature.
std::optional<Value> residual_of(const Site& site) {
  const Family& family = Family::of(site.distribution);
  if (family.residual) return family.residual(Family::parameters_of(site.distribution), site.value);
  if (family.parameter_names.empty() && family.base == nullptr) return std::nullopt;
  fail("laplace has no Gauss-Newton curvature for the {} site \"{}\". Use vi or nuts.", family.name,
       site.name);
}

/// Whether a latent site other than `site` moves one of `values`.
bool others_move(const Sites& latents, const Site& site, std::span<const Value> values) {
  return std::ranges::any_of(
      latents, [&](const Site* other) { return other != &site && moves(*other, values); });
}

/// One vector gives one gradient, which says too little about the curvature of its covariance.
void require_known_covariance(const Site& site, const Sites& latents) {
  if (event_shape(site.distribution).empty()) return;
  if (!others_move(latents, site, Family::parameters_of(site.distribution).last(1))) return;
  fail("laplace has no Gauss-Newton curvature for the covariance of site \"{}\". Use vi or nuts.",
       site.name);
}

Unknown unknown_for(const Site& site, const std::optional<Value>& residual, const Sites& latents) {
  const Parameter parameter = unconstrained(site);
  Unknown unknown{.name = parameter.name,
                  .value = parameter.value(),
                  .prior_residual = parameter.value(),
                  .coupled = true,
                  .unit = unit_of(site)};
  // A flat or a correlated prior has no scale for each element, so the terms say all there is.
  if (!residual || !event_shape(site.distribution).empty()) return unknown;
  unknown.prior_residual = *residual;
  unknown.fixed_prior = !others_move(latents, site, Family::parameters_of(site.distribution));
  unknown.coupled = others_move(latents, site, {&*residual, 1});
  return unknown;
}

/// `term` with 0 for the observations that are missing. It may have more axes than they do.
Value without_gaps(const Value& term, const Site& site, const Observations& observations) {
  const auto gaps = observations.gaps.find(site.name);
  if (gaps == observations.gaps.end()) return term;
  if (gaps->second.within_vectors) {
    fail(
        "laplace has no Gauss-Newton curvature for the partly missing vectors of \"{}\". Use "
        "curvature hessian, vi or nuts.",
        site.name);
  }
  const Value present = equal(site.value, site.value);
  const Value filled =
      substitute({&term, 1}, {{site.name, where_positive(site.value, present)}})[0];
  const Index extra_axes = std::ssize(term.shape()) - std::ssize(present.shape());
  return where(extra_axes > 0 ? with_unit_axis(present) : sum_last(present, -extra_axes), filled,
               0);
}

std::vector<Value> all_parameters(const Model& model) {
  std::vector<Value> roots;
  for (const Site& site : model.sites()) {
    for (const Value& parameter : Family::parameters_of(site.distribution))
      roots.push_back(parameter);
  }
  return roots;
}

/// The nodes that use each node. A distribution counts as a null user of its parameters.
Users users_in(std::span<const Value> roots) {
  Users users;
  for (const Value& root : roots) users[&Node::of(root)].push_back(nullptr);
  for (const Value& value : topological_order(roots)) {
    for (const Value& input : Node::of(value).inputs) {
      users[&Node::of(input)].push_back(&Node::of(value));
    }
  }
  return users;
}

bool is_real(const Site& site) { return Family::of(site.distribution).support == Support::real; }

/// Whether `site` is added to each of the layer's products, and neither has another use.
bool is_bias(const Site& site, const WeightLayer& layer, const Users& users) {
  const auto uses = users.find(&Node::of(site.value));
  if (!is_real(site) || uses == users.end() || uses->second.size() != layer.products.size()) {
    return false;
  }
  return std::ranges::all_of(layer.products, [&](const Value& product) {
    const std::vector<const Node*>& sums = users.at(&Node::of(product));
    if (sums.size() != 1 || sums[0] == nullptr) return false;
    const std::optional<Value> bias = added_bias(*sums[0], Node::of(product));
    return bias && &Node::of(*bias) == &Node::of(site.value);
  });
}

void add_layers(LeastSquares& problem, const Model& model, const Data& data, const Sites& latents) {
  const std::vector<Value> roots = all_parameters(model);
  const Users users = users_in(roots);
  std::vector<Value> layer_inputs;
  for (const WeightLayer& layer : weight_layers(model, data)) {
    problem.has_weights = true;
    for (const Value& product : layer.products) {
      const Value& input = Node::of(product).inputs[0];
      layer_inputs.push_back(at_every_step(input, roots).value_or(input));
      problem.row_work += repeats_of(product) * layer.fan_in * type_of(product).size();
    }
    if (!layer.plain || !is_real(*layer.site)) continue;
    LinearLayer linear{
        .products = layer.products, .input_scales = layer.input_scales, .fan_in = layer.fan_in};
    for (std::size_t i = 0; i < latents.size(); ++i) {
      if (latents[i] == layer.site) linear.weights = i;
      if (is_bias(*latents[i], layer, users)) linear.bias = i;
    }
    problem.layers.push_back(linear);
  }
  for (std::size_t i = 0; i < latents.size(); ++i) {
    problem.unknowns[i].last = !moves(*latents[i], layer_inputs);
  }
}

/// In one rewrite, so that the layers' products are still nodes of the terms.
void substitute_all(LeastSquares& problem, const Bindings& bindings) {
  std::vector<Value*> places;
  places.reserve(problem.unknowns.size());
  for (Unknown& unknown : problem.unknowns) places.push_back(&unknown.prior_residual);
  for (Value& term : problem.location_terms) places.push_back(&term);
  for (Value& term : problem.spread_terms) places.push_back(&term);
  for (LinearLayer& layer : problem.layers) {
    for (Value& product : layer.products) places.push_back(&product);
    if (layer.input_scales) places.push_back(&*layer.input_scales);
  }
  std::vector<Value> values;
  values.reserve(places.size());
  for (const Value* place : places) values.push_back(*place);
  values = merge_duplicates(substitute(values, bindings));
  for (std::size_t i = 0; i < places.size(); ++i) *places[i] = values[i];

  // A product that was written twice is now one node, with one cotangent.
  for (LinearLayer& layer : problem.layers) {
    std::unordered_set<const Node*> seen;
    std::vector<Value> distinct;
    for (const Value& product : layer.products) {
      if (seen.insert(&Node::of(product)).second) distinct.push_back(product);
    }
    layer.products = std::move(distinct);
  }
}

}  // namespace

LeastSquares least_squares(const Model& model, const Data& data, const Observations& observations) {
  if (!model.factors().empty()) {
    fail(
        "laplace has no Gauss-Newton curvature for the factor \"{}\". Use curvature hessian, vi or "
        "nuts.",
        model.factors()[0].name);
  }
  LeastSquares problem;
  Bindings bindings = observations.values;
  Sites latents;
  for (const Site& site : model.sites()) {
    const std::optional<Value> residual = residual_of(site);
    require_known_covariance(site, latents);
    bool is_term = data.contains(site.name);
    bool varies = is_term;
    if (!data.contains(site.name)) {
      const Unknown& unknown = problem.unknowns.emplace_back(unknown_for(site, residual, latents));
      is_term = unknown.coupled;
      varies = !unknown.fixed_prior;
      bindings.emplace(site.name, bijection_for(site).constrain(unknown.value));
      latents.push_back(&site);
    }
    if (!residual) continue;
    const auto weighted = [&](const Value& whole) {
      const Value term = without_gaps(whole, site, observations);
      return observations.weight && term.per_row() ? sqrt(*observations.weight) * term : term;
    };
    if (is_term) problem.location_terms.push_back(weighted(*residual));
    if (varies)
      problem.spread_terms.push_back(weighted(unchecked_log_prob(site.distribution, site.value)));
  }
  for (std::size_t i = 0; i < latents.size(); ++i) {
    problem.unknowns[i].locates = moves(*latents[i], problem.location_terms);
  }
  add_layers(problem, model, data, latents);
  substitute_all(problem, bindings);
  return problem;
}

}  // namespace dubito
