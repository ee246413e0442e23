#pragma once

#include <vector>

#include "dubito/value.h"

namespace dubito {

struct Family;

/// A family and its parameters, which may be numbers or any values of the graph.
class Distribution {
 public:
  /// The log density of each element of `x`.
  [[nodiscard]] Value log_prob(const Value& x) const;

 private:
  friend struct Family;
  Distribution(const Family& family, std::vector<Value> parameters);

  const Family* family_;
  std::vector<Value> parameters_;
};

// These read as the types that they make.
// NOLINTBEGIN(readability-identifier-naming)
Distribution Normal(const Value& location, const Value& scale);
Distribution HalfNormal(const Value& scale);
Distribution HalfCauchy(const Value& scale);
Distribution StudentT(const Value& degrees_of_freedom, const Value& location, const Value& scale);

/// Over the classes 0 to k - 1, given k logits.
Distribution Categorical(const Value& logits);
// NOLINTEND(readability-identifier-naming)

}  // namespace dubito
