#pragma once

#include <string>

#include "posterior/contents.h"

namespace dubito {

/// Turns the health's scores from the network's standardised target to the encoding's own units.
void rescale_health(PosteriorContents& contents, std::span<const double> targets);

/// The same for the description length, if there is one. `weights` are the rows', or none.
void rescale_length(PosteriorContents& contents, std::span<const double> targets,
                    std::span<const double> weights);

std::string describe_length(const DescriptionLength& bits);

/// A heading and a line for each measure, the last with no newline.
std::string describe_health(const Health& health);

}  // namespace dubito
