#pragma once

#include <optional>

#include "dubito/model.h"
#include "graph/passes.h"

namespace dubito {

/// A model may declare these per-row inputs. The first multiplies each row's log-likelihood. Rows
/// that share a value of the second stay on one side of a chain's split.
inline constexpr const char* weight_input = ":weight";
inline constexpr const char* group_input = ":group";

struct Observations {
  Bindings values;  ///< For each observed site: a per-row variable, or a global constant.
  Index rows = 0;
  std::optional<Value> weight{};
};

/// Matches `data` to the model's inputs and sites. Throws InputError for a name that the model
/// lacks, a wrong shape, a number that is not finite or one outside its site's support.
Observations observe(const Model& model, const Data& data);

}  // namespace dubito
