#pragma once

#include <string>

#include "posterior/contents.h"

namespace dubito {

/// Turns the health's scores from the network's standardised target to the encoding's own units.
void rescale_health(PosteriorContents& contents, std::span<const double> targets);

/// A heading and a line for each measure, the last with no newline.
std::string describe_health(const Health& health);

}  // namespace dubito
