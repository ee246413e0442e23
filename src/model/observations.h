#pragma once

#include <map>
#include <optional>
#include <string>

#include "dubito/model.h"
#include "graph/passes.h"

namespace dubito {

/// A model may declare these per-row inputs. The first multiplies each row's log-likelihood. Rows
/// that share a value of the second stay on one side of a chain's split.
inline constexpr const char* weight_input = ":weight";
inline constexpr const char* group_input = ":group";

/// What the data lacks of an observed site, where it holds NaN.
struct Gaps {
  bool everywhere = false;
  bool within_vectors = false;  ///< Some draw has only part of its elements.
};

struct Observations {
  Bindings values;  ///< For each observed site: a per-row variable, or a global constant.
  Index rows = 0;
  std::optional<Value> weight{};
  std::map<std::string, Gaps> gaps{};  ///< For each site that has any.
};

/// Matches `data` to the model's inputs and sites. Throws InputError for a name that the model
/// lacks, a wrong shape, an infinity, NaN in an input, or a number outside its site's support.
Observations observe(const Model& model, const Data& data);

/// All that the model's density reads: each site's parameters, and the factors.
std::vector<Value> density_arguments(const Model& model);

}  // namespace dubito
