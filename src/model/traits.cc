#include "model/traits.h"

#include <algorithm>

#include "distributions/family.h"
#include "model/weight_layers.h"

namespace dubito {

bool has_layers(const Model& model) {
  const auto is_weight = [](const Site& site) { return site.name.ends_with(".weight"); };
  return std::ranges::any_of(model.sites(), is_weight) || has_hidden_layer(model);
}

Traits traits_of(const Model& model, const Observations& observations) {
  Traits traits{.rows = observations.rows, .layered = has_layers(model)};
  for (const Value& input : model.inputs()) traits.structured |= input.shape().size() > 1;
  for (const Site& site : model.sites()) {
    if (observations.values.contains(site.name)) {
      traits.classifies |= Family::of(site.distribution).support == Support::classes;
    } else {
      traits.parameters += type_of(site.value).size();
      traits.trained |= site.start.trained.has_value();
    }
  }
  return traits;
}

Traits traits_of(const Model& model, const Data& data) {
  return traits_of(model, observe(model, data));
}

}  // namespace dubito
