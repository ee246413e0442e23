#pragma once

#include "dubito/model.h"
#include "graph/passes.h"

namespace dubito {

struct Observations {
  Bindings values;  ///< For each observed site: a per-row variable, or a global constant.
  Index rows = 0;
};

/// Matches `data` to the model's inputs and sites. Throws InputError for a name that the model
/// lacks, a wrong shape, a number that is not finite or one outside its site's support.
Observations observe(const Model& model, const Data& data);

/// The same checks on one global value of a site. Bounds that other sites set are not checked.
void require_in_support(const Site& site, const Tensor& tensor);

}  // namespace dubito
