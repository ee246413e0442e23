#include "model/observations.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/shape.h"
#include "core/suggest.h"
#include "distributions/support.h"
#include "graph/leaves.h"
#include "graph/op.h"
#include "graph/row_data.h"
#include "model/gaps.h"
#include "ops/compute.h"
#include "ops/internal.h"
#include "ops/loops/nodes.h"

namespace dubito {
namespace {

void require_known_names(const Model& model, const Data& data) {
  std::vector<std::string> known;
  for (const Value& input : model.inputs()) known.push_back(Node::of(input).attributes.label);
  for (const Site& site : model.sites()) known.push_back(site.name);
  for (const auto& [name, tensor] : data) {
    if (std::ranges::find(known, name) != known.end()) continue;
    fail("the data names \"{}\", which is no input or site of the model.{}", name,
         suggestion(name, known));
  }
}

/// 1 for each element of `x` that the site allows, as far as the values in `known` can tell.
std::optional<Value> allowed(const Site& site, const Value& x, const Bindings& known) {
  const Family& family = Family::of(site.distribution);
  const auto is_known = [&](const Value& value) {
    return std::ranges::all_of(variables_of({&value, 1}), [&](const Value& variable) {
      return known.contains(Node::of(variable).attributes.label);
    });
  };
  std::optional<Value> inside = in_support(site.distribution, x);
  if (!inside) return std::nullopt;
  if (is_known(*inside)) {
    const Shape unit_event(event_shape(site.distribution).size(), 1);
    return reshape(*inside, concatenated(inside->shape(), unit_event));
  }
  if (!family.bounds) return std::nullopt;
  Bounds bounds = family.bounds(Family::parameters_of(site.distribution));
  if (!is_known(bounds.lower)) bounds.lower = x;
  if (bounds.upper && !is_known(*bounds.upper)) bounds.upper.reset();
  return within(bounds, x) * (is_discrete(family.support) ? is_whole(x) : 1);
}

void require_allowed(const Site& site, const Value& x, const Bindings& known, const Data& data) {
  const std::optional<Value> inside = allowed(site, x, known);
  if (!inside) return;
  const Tensor& tensor = data.at(site.name);
  const Value each = expand(substitute({&*inside, 1}, known)[0], type_of(x));
  if (each.per_row() && !x.per_row()) return;
  const Tensor verdicts =
      compute_draws({&each, 1}, {.data = data, .rows = x.per_row() ? tensor.shape()[0] : 1})[0];
  Index element = 0;
  require_each(site.name, tensor, describe_support(site.distribution),
               [&](double number) { return verdicts[element++] > 0 || std::isnan(number); });
}

/// Checks each input that is used as it stands to pick entries of a table.
void require_indices(std::string_view user, std::span<const Value> values, const Model& model,
                     const Data& data) {
  for (const Value& value : topological_order(values)) {
    const Node& node = Node::of(value);
    if (node.op->name != "gather") continue;
    const Node& index = Node::of(whole_sequence(node.inputs[1]));
    const auto is_index = [&](const Value& input) { return &Node::of(input) == &index; };
    if (std::ranges::none_of(model.inputs(), is_index)) continue;
    const Index entries = node.inputs[0].shape().front();
    require_each(index.attributes.label, data.at(index.attributes.label),
                 fmt::format("an index from 0 to {} for {}", entries - 1, user),
                 [&](double x) { return x >= 0 && x < entries && x == std::floor(x); });
  }
}

}  // namespace

Observations observe(const Model& model, const Data& data) {
  require_known_names(model, data);
  Observations observations;
  std::vector<Value> row_variables = model.inputs();
  Data filled = data;
  for (const Site& site : model.sites()) {
    const auto found = data.find(site.name);
    if (found == data.end()) continue;
    const Tensor& tensor = found->second;
    if (const std::optional<Gaps> gaps = gaps_in(tensor, site, model)) {
      observations.gaps.emplace(site.name, *gaps);
      filled[site.name] = with_gaps_filled(tensor);
    }
    if (!site.value.per_row() && tensor.shape() == site.value.shape()) {
      require_finite(site.name, filled.at(site.name));
      observations.values.emplace(site.name, Value(tensor));
    } else {
      row_variables.push_back(variable(site.name, {.shape = site.value.shape(), .per_row = true}));
      observations.values.emplace(site.name, row_variables.back());
    }
  }
  observations.rows = checked_rows(row_variables, filled);
  if (!row_variables.empty() && observations.rows == 0) fail("the data has no rows.");

  Bindings known = observations.values;
  for (const Value& input : model.inputs()) known.emplace(Node::of(input).attributes.label, input);
  if (known.contains(weight_input)) observations.weight = known.at(weight_input);
  for (const Site& site : model.sites()) {
    require_indices(fmt::format("site \"{}\"", site.name), Family::parameters_of(site.distribution),
                    model, data);
    if (data.contains(site.name)) require_allowed(site, known.at(site.name), known, data);
  }
  for (const auto& [name, value] : model.factors()) {
    require_indices(fmt::format("factor \"{}\"", name), {&value, 1}, model, data);
  }
  return observations;
}

std::vector<Value> density_arguments(const Model& model) {
  std::vector<Value> arguments;
  for (const Site& site : model.sites()) {
    const Parameters parameters = Family::parameters_of(site.distribution);
    arguments.insert(arguments.end(), parameters.begin(), parameters.end());
  }
  for (const NamedValue& factor : model.factors()) arguments.push_back(factor.value);
  return arguments;
}

}  // namespace dubito
