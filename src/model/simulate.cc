#include "model/simulate.h"

#include <algorithm>

#include "core/fail.h"
#include "core/shape.h"
#include "distributions/family.h"
#include "graph/passes.h"
#include "model/gaps.h"
#include "model/observations.h"
#include "ops/compute.h"
#include "ops/indices.h"

namespace dubito {
namespace {

Value given_value(const Site& site, const Tensor& draws) {
  if (site.value.per_row() || without_first_axis(draws.shape()) != site.value.shape()) {
    fail("site \"{}\" has shape {}{} in the model, but {} in the posterior.", site.name,
         to_string(site.value.shape()), site.value.per_row() ? " in each row" : "",
         to_string(without_first_axis(draws.shape())));
  }
  return site.value;
}

Value drawn_value(const Site& site, const Type& type, const Bindings& earlier) {
  const Family& family = Family::of(site.distribution);
  if (!family.draw) {
    fail("site \"{}\" has the improper prior {}, so it cannot be simulated.", site.name,
         family.name);
  }
  const Parameters parameters = Family::parameters_of(site.distribution);
  return draw_from(family.make(substitute(parameters, earlier)), site.name, type);
}

/// A factor reweights the draws of the sites that it reads. Only those of a posterior have had
/// that.
void require_no_factor_on(const Site& site, const Model& model) {
  for (const auto& [name, value] : model.factors()) {
    if (!depends_on({&value, 1}, site)) continue;
    fail(
        "site \"{}\" cannot be simulated, since the factor \"{}\" changes its distribution. "
        "Simulate a "
        "model without that factor, or sample this one with fit.",
        site.name, name);
  }
}

void require_own_variables(const Model& model, std::span<const Value> outputs, const Data& given) {
  for (const Value& variable : variables_of(outputs)) {
    const auto is_this = [&](const Value& input) {
      return &Node::of(input) == &Node::of(variable);
    };
    const std::string& name = Node::of(variable).attributes.label;
    if (std::ranges::any_of(model.inputs(), is_this)) continue;
    if (given.contains(name) && std::ranges::any_of(model.sites(), is_this, &Site::value)) continue;
    fail("a site depends on \"{}\", which belongs to another model.", name);
  }
}

}  // namespace

Data simulate(const Model& model, const Data& data, const Data& given, Index draws, Key key) {
  const Observations observed = observe(model, data);
  Runs runs{.data = data, .rows = std::max<Index>(observed.rows, 1), .draws = draws, .key = key};
  Bindings bindings;
  std::vector<Value> outputs;
  for (const Site& site : model.sites()) {
    if (given.contains(site.name)) {
      runs.data[site.name] = given.at(site.name);
      outputs.push_back(given_value(site, given.at(site.name)));
    } else {
      require_no_factor_on(site, model);
      const Value& like = data.contains(site.name) ? observed.values.at(site.name) : site.value;
      outputs.push_back(drawn_value(site, type_of(like), bindings));
    }
    bindings.emplace(site.name, outputs.back());
  }
  for (const NamedValue& named : model.deterministics()) {
    outputs.push_back(substitute({&named.value, 1}, bindings)[0]);
  }
  require_own_variables(model, outputs, given);
  const std::vector<Tensor> results = compute_draws(outputs, runs);
  refuse_missing_entries(results, outputs, data);
  Data sites;
  for (const Site& site : model.sites()) sites.emplace(site.name, results[sites.size()]);
  for (const NamedValue& named : model.deterministics())
    sites.emplace(named.name, results[sites.size()]);
  return sites;
}

}  // namespace dubito
