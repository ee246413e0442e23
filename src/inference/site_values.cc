#include "inference/site_values.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/shape.h"
#include "core/suggest.h"
#include "distributions/support.h"
#include "graph/leaves.h"
#include "ops/compute.h"

namespace dubito {
namespace {

const Site& latent_site(const Plan& plan, const std::string& name) {
  const Request& request = plan.request;
  if (!plan.joint.latents.contains(name)) {
    fail("the model has no latent site \"{}\".{}", name,
         suggestion(name, latent_names(request.model, request.data)));
  }
  return *std::ranges::find(request.model.sites(), name, &Site::name);
}

/// Each output without its leading axis of one draw.
std::vector<Tensor> run(const Plan& plan, std::span<const Value> outputs, Data variables, Key key) {
  Runs runs{.data = std::move(variables), .key = key};
  if (std::ranges::any_of(outputs, &Value::per_row)) {
    runs.data.merge(plan.joint.completed(plan.request.data));
    runs.rows = plan.joint.rows;
  }
  std::vector<Tensor> results = compute_draws(outputs, runs);
  for (Tensor& result : results) result = reshaped(result, without_first_axis(result.shape()));
  return results;
}

bool is_point(const LogJoint& joint, const std::string& site) {
  return joint.estimators.empty() || joint.estimators.at(site) == estimator::point;
}

const std::string& parameter_of(const LogJoint& joint, const std::string& site) {
  return std::ranges::find(joint.parameters, site, &Parameter::site)->name;
}

/// The value on the scale on which the chain holds it.
Tensor held_form(const Plan& plan, Data parameters, const Site& site, const Tensor& value) {
  const Type& type = type_of(site.value);
  const Shape shape = type.per_row ? concatenated({plan.joint.rows}, type.shape) : type.shape;
  if (value.shape() != shape) {
    fail("site \"{}\" was given a value of shape {}, but needs {}.", site.name,
         to_string(value.shape()), to_string(shape));
  }
  Bindings bindings = plan.joint.latents;
  bindings.insert(plan.joint.observations.begin(), plan.joint.observations.end());
  const Distribution prior = guided(site, {}, Purpose::fitting, bindings);
  const std::optional<Bijection> bijection =
      site.start.trained ? bijection_for(site) : bijection_onto(prior);

  const Value given = variable(":given", type);
  parameters[":given"] = type.per_row ? value : reshaped(value, concatenated({1}, shape));
  const std::vector outputs{bijection ? bijection->unconstrain(given) : given,
                            in_support(prior, given).value_or(1)};
  const std::vector<Tensor> results = run(plan, outputs, std::move(parameters), Key());
  const auto finite = [](double x) { return std::isfinite(x); };
  if (!std::ranges::all_of(results[0].values<double>(), finite) ||
      std::ranges::count(results[1].values<double>(), 0) > 0) {
    fail("site \"{}\" would have a value outside its support: it must be {}.", site.name,
         describe_support(prior));
  }
  return results[0];
}

}  // namespace

Data values_at(const Plan& plan, Data parameters, const SiteNames& sites, Key key) {
  std::vector<Value> stand_ins;
  for (const std::string& site : sites) {
    stand_ins.push_back(plan.joint.latents.at(latent_site(plan, site).name));
  }
  const std::vector<Tensor> results = run(plan, stand_ins, std::move(parameters), key);
  Data values;
  for (std::size_t i = 0; i < sites.size(); ++i) values.emplace(sites[i], results[i]);
  return values;
}

Data parameters_for(const Plan& plan, Data parameters, const std::string& site,
                    const Tensor& value) {
  const LogJoint& joint = plan.joint;
  if (!is_point(joint, latent_site(plan, site).name)) {
    fail("site \"{}\" has a guide, and so no one value to set.", site);
  }
  // A site whose bounds depend on this one would move with it, so it is put back.
  const auto is_moved = [&moved = parameter_of(joint, site)](const Value& variable) {
    return Node::of(variable).attributes.label == moved;
  };
  SiteNames followers;
  for (const std::string& other : latent_names(plan.request.model, plan.request.data)) {
    if (other == site || !joint.latents.contains(other) || !is_point(joint, other)) continue;
    const std::vector<Value> variables = variables_of({&joint.latents.at(other), 1});
    if (std::ranges::any_of(variables, is_moved)) followers.push_back(other);
  }
  const Data before = followers.empty() ? Data() : values_at(plan, parameters, followers, Key());

  Data changes;
  const auto put = [&](const std::string& name, const Tensor& wanted) {
    const Tensor held = held_form(plan, parameters, latent_site(plan, name), wanted);
    const std::string& parameter = parameter_of(joint, name);
    changes[parameter] = parameters[parameter] = reshaped(held, concatenated({1}, held.shape()));
  };
  put(site, value);
  for (const std::string& follower : followers) put(follower, before.at(follower));
  return changes;
}

}  // namespace dubito
