#include "model/log_joint.h"

#include <algorithm>

#include "core/fail.h"
#include "distributions/family.h"
#include "graph/leaves.h"
#include "model/observations.h"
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

void require_declared(const Site& site, const Model& model, const Bindings& bindings) {
  for (const Value& value : topological_order(Family::parameters_of(site.distribution))) {
    const Node& node = Node::of(value);
    const auto is_this = [&](const Value& other) { return &Node::of(other) == &node; };
    if (!is_variable(node) || std::ranges::any_of(model.inputs(), is_this)) continue;
    if (bindings.contains(node.attributes.label) &&
        std::ranges::any_of(model.sites(), is_this, &Site::value)) {
      continue;
    }
    fail("site \"{}\" depends on \"{}\", which belongs to another model.", site.name,
         node.attributes.label);
  }
}

}  // namespace

LogJoint log_joint(const Model& model, const Data& data, const Guide& guide) {
  const Observations observations = observe(model, data);
  LogJoint joint;
  joint.rows = observations.rows;
  joint.observations = observations.values;

  Bindings bindings = observations.values;
  Value row_term = 0;
  for (const Site& declared : model.sites()) {
    require_declared(declared, model, bindings);
    Site site = declared;
    site.distribution = guided(declared, guide, Purpose::fitting, bindings);
    const auto observed = observations.values.find(site.name);
    const bool per_row = observed != observations.values.end() && observed->second.per_row();
    if (draw_type(site.distribution).per_row && !per_row) {
      fail("site \"{}\" has a value for each row, so the data must give those rows.", site.name);
    }
    if (observed != observations.values.end()) {
      Value& term = per_row ? row_term : joint.global_term;
      term = term + total_log_prob(site.distribution, observed->second);
      continue;
    }
    const StandIn stand_in = guide.stand_in(site);
    joint.global_term = joint.global_term + stand_in.log_density;
    for (const Parameter& parameter : stand_in.parameters) joint.parameters.push_back(parameter);
    joint.latents.emplace(site.name, stand_in.value);
    bindings.emplace(site.name, stand_in.value);
  }
  if (joint.parameters.empty()) fail("the model has no latent site, so there is nothing to infer.");

  const std::vector<Value> terms = fuse(merge_duplicates(std::vector{joint.global_term, row_term}));
  joint.global_term = terms[0];
  Value objective = terms[0];
  if (row_term.per_row()) {
    joint.row_term = terms[1];
    objective = objective + variable(LogJoint::row_weight, {}) * sum_rows(terms[1]);
  }
  joint.gradients = gradients(objective, parameter_nodes(joint, objective));
  return joint;
}

}  // namespace dubito
