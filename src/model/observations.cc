#include "model/observations.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/suggest.h"
#include "distributions/family.h"
#include "graph/leaves.h"
#include "graph/row_data.h"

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

void require_in_support(const Site& site, const Tensor& tensor) {
  const Support support = Family::of(site.distribution).support;
  if (support == Support::positive) {
    require_each(site.name, tensor, "0 or more", [](double x) { return x >= 0; });
  } else if (support == Support::classes) {
    const Index classes = Family::parameters_of(site.distribution)[0].shape().back();
    require_each(
        site.name, tensor, fmt::format("a class from 0 to {}", classes - 1),
        [&](double x) { return x >= 0 && x < static_cast<double>(classes) && x == std::floor(x); });
  }
}

}  // namespace

Observations observe(const Model& model, const Data& data) {
  require_known_names(model, data);
  Observations observations;
  std::vector<Value> row_variables = model.inputs();
  for (const Site& site : model.sites()) {
    const auto found = data.find(site.name);
    if (found == data.end()) continue;
    const Tensor& tensor = found->second;
    require_in_support(site, tensor);
    if (!site.value.per_row() && tensor.shape() == site.value.shape()) {
      require_finite(site.name, tensor);
      observations.values.emplace(site.name, Value(tensor));
    } else {
      row_variables.push_back(variable(site.name, {.shape = site.value.shape(), .per_row = true}));
      observations.values.emplace(site.name, row_variables.back());
    }
  }
  observations.rows = checked_rows(row_variables, data);
  if (!row_variables.empty() && observations.rows == 0) fail("the data has no rows.");
  return observations;
}

}  // namespace dubito
