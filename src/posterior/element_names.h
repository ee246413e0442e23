#pragma once

#include <string>
#include <vector>

#include "dubito/dimensions.h"
#include "dubito/tensor.h"

namespace dubito {

/// As "tau", "w[2,0]" or "theta[Choate]". The shape is aligned with the site's own at its last
/// axis, so it may have the rows in front.
std::vector<std::string> element_names(const std::string& site, const Shape& shape,
                                       const Dimensions& dimensions);

}  // namespace dubito
