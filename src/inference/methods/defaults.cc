#include "inference/methods/defaults.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "distributions/family.h"
#include "dubito/inference.h"
#include "model/weight_layers.h"

namespace dubito {
namespace {

/// A few weights with no hidden layer are only a regression.
bool is_network(const Model& model) {
  constexpr Index few = 100;
  Index weights = 0;
  for (const Site& site : model.sites()) {
    if (site.name.ends_with(".weight")) weights += type_of(site.value).size();
  }
  const auto is_trained = [](const Site& site) { return site.start.trained.has_value(); };
  return std::ranges::any_of(model.sites(), is_trained) || weights > few || has_hidden_layer(model);
}

}  // namespace

Method::Method() : Method(RecastAdaptive{}) { is_named_ = false; }

Method chosen_method(const Method& method, const Request& request) {
  const bool takes_batches = request.options.batch && *request.options.batch < request.traits.rows;
  if (method.is_named() || is_network(request.model) || takes_batches) return method;
  return exact_method(request, Nuts{});
}

Method exact_method(const Request& request, const Nuts& nuts) {
  std::vector<std::string> discrete;
  bool has_others = false;
  for (const Site& site : request.model.sites()) {
    if (!request.infers(site.name)) continue;
    if (value_count(site.distribution)) {
      discrete.push_back(site.name);
    } else {
      has_others = true;
    }
  }
  if (discrete.empty()) return nuts;
  if (!has_others) return Gibbs{};
  return Blocks{{.sites = fmt::to_string(fmt::join(discrete, "|")), .method = Gibbs{}},
                {.method = nuts}};
}

FitOptions with_precision(FitOptions options, const Model& model) {
  if (options.precision == Precision::automatic) {
    options.precision = is_network(model) ? Precision::float32 : Precision::float64;
  }
  return options;
}

}  // namespace dubito
