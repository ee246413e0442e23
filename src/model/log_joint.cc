#include "model/log_joint.h"

#include <algorithm>
#include <unordered_set>

#include "core/fail.h"
#include "distributions/family.h"
#include "graph/leaves.h"
#include "graph/op.h"
#include "model/guides/score_function.h"
#include "ops/compute.h"
#include "ops/gradient.h"
#include "ops/internal.h"

namespace dubito {
namespace {

/// The graph's own node for each parameter, of which merging has left one.
std::vector<Value> parameter_nodes(const LogJoint& joint, const Value& objective) {
  Bindings variables;
  for (const Value& value : topological_order({&objective, 1})) {
    if (is_variable(Node::of(value))) variables.emplace(Node::of(value).attributes.label, value);
  }
  std::vector<Value> nodes;
  nodes.reserve(joint.parameters.size());
  for (const Parameter& parameter : joint.parameters) nodes.push_back(variables.at(parameter.name));
  return nodes;
}

void require_declared(std::string_view kind, const std::string& name, std::span<const Value> values,
                      const Model& model, const Bindings& bindings) {
  for (const Value& value : topological_order(values)) {
    const Node& node = Node::of(value);
    const auto is_this = [&](const Value& other) { return &Node::of(other) == &node; };
    if (!is_variable(node) || std::ranges::any_of(model.inputs(), is_this)) continue;
    if (bindings.contains(node.attributes.label) &&
        std::ranges::any_of(model.sites(), is_this, &Site::value)) {
      continue;
    }
    fail("{} \"{}\" depends on \"{}\", which belongs to another model.", kind, name,
         node.attributes.label);
  }
}

/// Whether an observed site or a factor depends on `latent`, directly or through other latents.
bool reaches_data(const Site& latent, const Model& model, const Observations& observations) {
  std::unordered_set<const Node*> downstream{&Node::of(latent.value)};
  const auto is_downstream = [&](const Value& value) {
    return downstream.contains(&Node::of(value));
  };
  for (const Site& site : model.sites()) {
    const Parameters parameters = Family::parameters_of(site.distribution);
    if (std::ranges::none_of(topological_order(parameters), is_downstream)) continue;
    if (observations.values.contains(site.name)) return true;
    downstream.insert(&Node::of(site.value));
  }
  return observations.rows > 0 &&
         std::ranges::any_of(model.factors(), [&](const NamedValue& factor) {
           return std::ranges::any_of(topological_order({&factor.value, 1}), is_downstream);
         });
}

/// A per-row site that the data lacks and says nothing about has surely been forgotten.
void require_rows(const Site& site, const Model& model, const Observations& observations) {
  if (!site.value.per_row() || observations.values.contains(site.name)) return;
  if (reaches_data(site, model, observations)) return;
  fail("site \"{}\" has a value for each row, so the data must give those rows.", site.name);
}

/// The log-likelihood of an observed site: a scalar, which may be per row.
Value observed_term(const Site& site, const Observations& observations) {
  const Value& value = observations.values.at(site.name);
  const auto gaps = observations.gaps.find(site.name);
  if (gaps == observations.gaps.end()) return total_log_prob(site.distribution, value);
  if (gaps->second.everywhere)
    fail("\"{}\" is NaN throughout, so there is nothing to fit it to.", site.name);
  return sum(log_prob_of_present(site.distribution, value));
}

StandIn checked_stand_in(const Site& site, const BoundGuide& guide,
                         const Observations& observations) {
  if (const Family& family = Family::of(site.distribution); family.has_atoms) {
    fail("site \"{}\" is {}, which has both a density and point masses, so the data must give it.",
         site.name, family.name);
  }
  StandIn stand_in = guide.stand_in(site);
  if (observations.gaps.empty()) return stand_in;
  for (const Value& read : variables_of({&stand_in.value, 1})) {
    const std::string& name = Node::of(read).attributes.label;
    if (!read.per_row() || !observations.gaps.contains(name)) continue;
    fail(
        "the guide for \"{}\" reads \"{}\", which has missing values. Give it a filled copy as an "
        "input.",
        site.name, name);
  }
  return stand_in;
}

/// log(exp(u)) as u, so that the logarithm of a positive latent or a simplex cannot underflow.
std::vector<Value> with_exact_logs(std::span<const Value> terms) {
  return rewrite(terms, [](const Node& /*original*/, const Value& rebuilt) {
    const Node& node = Node::of(rebuilt);
    const bool undoes = node.op->name == "log" && is_exp(Node::of(node.inputs[0]));
    return undoes ? exact_log(node.inputs[0]) : rebuilt;
  });
}

/// Adds up the sites' shares, and the terms that carry the score function's gradients.
class Summands {
 public:
  void add(const Value& term) { terms_.push_back(term); }

  void add(const StandIn& stand_in) {
    add(stand_in.log_density);
    if (stand_in.second_draw) scored_.emplace_back(stand_in.value, *stand_in.second_draw);
  }

  /// The global total, and a row's.
  [[nodiscard]] std::vector<Value> totals(const Value& row_weight) const {
    std::vector<Value> totals{0, 0};
    const auto count = [&](const Value& term) {
      Value& total = totals[term.per_row() ? 1 : 0];
      total = total + term;
    };
    std::ranges::for_each(terms_, count);
    for (const auto& [draw, second_draw] : scored_) {
      count(score_surrogate(draw, second_draw, terms_, row_weight));
    }
    return totals;
  }

 private:
  std::vector<Value> terms_;
  std::vector<std::pair<Value, SecondDraw>> scored_;
};

void add_latent(LogJoint& joint, const Site& site, const StandIn& stand_in) {
  for (Parameter parameter : stand_in.parameters) {
    parameter.site = site.name;
    joint.parameters.push_back(std::move(parameter));
  }
  joint.latents.emplace(site.name, stand_in.value);
  joint.estimators.emplace(site.name, stand_in.estimator);
}

/// What a new row would have for a per-row latent: a draw from its prior.
Value fresh_draw(const Site& site, const BoundGuide& guide, const Bindings& predicting) {
  if (!Family::of(site.distribution).draw) {
    fail(
        "site \"{}\" has a value for each row, so it needs a proper prior for new rows to draw "
        "from.",
        site.name);
  }
  const Distribution prior = guided(site, guide, Purpose::predicting, predicting);
  return draw_from(prior, site.name + ":prior", type_of(site.value));
}

}  // namespace

Bindings LogJoint::fresh_draws() const {
  Bindings draws;
  for (const auto& [name, value] : latents) {
    if (value.per_row()) draws.emplace(name, predicting.at(name));
  }
  return draws;
}

Data LogJoint::completed(Data data) const {
  const bool has_table = std::ranges::any_of(parameters, &Parameter::by_row);
  return has_table ? with_row_numbers(std::move(data), rows) : data;
}

LogJoint log_joint(const Model& model, const Observations& observations, const BoundGuide& guide) {
  LogJoint joint;
  joint.rows = observations.rows;
  joint.observations = joint.predicting = observations.values;

  Bindings bindings = observations.values;
  Summands summands;
  const auto add_likelihood = [&](const Value& term) {
    summands.add(observations.weight && term.per_row() ? *observations.weight * term : term);
  };
  for (const Site& declared : model.sites()) {
    require_declared("site", declared.name, Family::parameters_of(declared.distribution), model,
                     bindings);
    require_rows(declared, model, observations);
    Site site = declared;
    site.distribution = guided(declared, guide, Purpose::fitting, bindings);
    const auto observed = observations.values.find(site.name);
    const Value& value = observed != observations.values.end() ? observed->second : site.value;
    if (draw_type(site.distribution).per_row && !value.per_row()) {
      fail("site \"{}\" has a value for each row, so the data must give those rows.", site.name);
    }
    if (observed != observations.values.end()) {
      add_likelihood(observed_term(site, observations));
      continue;
    }
    const StandIn stand_in = checked_stand_in(site, guide, observations);
    summands.add(stand_in);
    add_latent(joint, site, stand_in);
    bindings.emplace(site.name, stand_in.value);
    joint.predicting.emplace(site.name, value.per_row()
                                            ? fresh_draw(declared, guide, joint.predicting)
                                            : stand_in.value);
  }
  for (const auto& [name, value] : model.factors()) {
    require_declared("factor", name, {&value, 1}, model, bindings);
    add_likelihood(sum(guided({&value, 1}, guide, Purpose::fitting, bindings)[0]));
  }
  for (const auto& [name, value] : model.deterministics()) {
    require_declared("deterministic", name, {&value, 1}, model, bindings);
    joint.deterministics.emplace(name,
                                 guided({&value, 1}, guide, Purpose::predicting, bindings)[0]);
  }
  if (joint.latents.empty()) fail("the model has no latent site, so there is nothing to infer.");
  const auto is_point = [](const auto& entry) { return entry.second == estimator::point; };
  if (std::ranges::all_of(joint.estimators, is_point)) joint.estimators.clear();

  const Value row_weight = variable(LogJoint::row_weight, {});
  const std::vector<Value> terms =
      fuse(merge_duplicates(with_exact_logs(summands.totals(row_weight))));
  joint.global_term = terms[0];
  Value objective = terms[0];
  if (terms[1].per_row()) {
    joint.row_term = terms[1];
    objective = objective + row_weight * sum_rows(terms[1]);
  }
  joint.gradients = gradients(objective, parameter_nodes(joint, objective));
  return joint;
}

LogJoint log_joint(const Model& model, const Data& data, const BoundGuide& guide) {
  return log_joint(model, observe(model, data), guide);
}

}  // namespace dubito
