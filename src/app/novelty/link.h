#pragma once

#include "app/novelty/reference_network.h"

namespace dubito {

/// Learns how much to doubt an image from how the network fails on damaged copies of `rows`.
///
/// `excesses` is a vector that is 0 for ordinary rows. The result has a weight, at least 0, for
/// each. Their sum of products is a classifier's log temperature, or a regression's added deviation
/// in units of `spreads`. A classifier that was not fitted on the rows may also be cooled on all.
std::vector<double> learn_link(const ReferenceNetwork& network, const Value& excesses,
                               const Examples& rows, bool are_set_aside,
                               std::span<const double> spreads, Key key);

}  // namespace dubito
