#pragma once

#include "app/tables/probe.h"
#include "dubito/value.h"

namespace dubito {

/// What rows beyond the training range do to the location, in terms of their features.
struct Extrapolation {
  Value features;  ///< With each time held inside its range, for the network to read.
  Value shift;     ///< The trend that goes on from there.
  Value doubt;     ///< A standard deviation, which is 0 inside every range.
};

/// `training` is the fitted features, and `observed` their targets [rows, outputs] if those are on
/// the location's own scale, or else empty. `features` has no unknown ones.
Extrapolation extrapolate(const Encoding& encoding, const NetworkProbe& probe,
                          const Tensor& training, std::span<const double> observed,
                          const Value& features);

}  // namespace dubito
