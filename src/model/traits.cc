#include "model/traits.h"

#include "distributions/family.h"
#include "model/observations.h"

namespace dubito {

Traits traits_of(const Model& model, const Data& data) {
  Traits traits{.rows = observe(model, data).rows};
  for (const Value& input : model.inputs()) traits.structured |= input.shape().size() > 1;
  for (const Site& site : model.sites()) {
    if (data.contains(site.name)) {
      traits.classifies |= Family::of(site.distribution).support == Support::classes;
    } else {
      traits.parameters += type_of(site.value).size();
    }
  }
  return traits;
}

}  // namespace dubito
