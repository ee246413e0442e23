#pragma once

#include <vector>

#include "dubito/value.h"
#include "ops/laws/standard_law.h"

namespace dubito {

/// A StandardLaw in the graph. Its functions broadcast, and have gradients.
struct LawOfValues {
  Law kind;
  std::vector<Value> parameters{};

  [[nodiscard]] Value log_mass(const Value& x, const Value& above) const;
  [[nodiscard]] Value quantile(const Value& log_odds) const;
};

}  // namespace dubito
