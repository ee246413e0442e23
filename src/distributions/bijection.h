#pragma once

#include <string_view>

#include "distributions/family.h"

namespace dubito {

/// Maps the whole real line onto a support, so that inference never meets a boundary.
struct Bijection {
  std::string_view suffix;  ///< Added to a site's name to name its unconstrained form.
  Value (*constrain)(const Value& unconstrained);
  Value (*log_jacobian)(const Value& unconstrained);  ///< Summed over the elements.
};

/// Null for a discrete support.
const Bijection* bijection_onto(Support support);

}  // namespace dubito
