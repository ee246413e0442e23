#pragma once

#include "app/novelty/reference_network.h"

namespace dubito {

/// Learns how much to doubt an image from how the network fails on damaged copies of `rows`.
///
/// `past` is a vector of scores that are below 0 for ordinary rows. The result is a sum of rising
/// functions of them: a classifier's log temperature, or a regression's added deviation in units of
/// `spreads`. Scores after the first `distances` were learnt from such damage themselves.
/// `intercept` is the log of the final temperature. It is open only if the rows were set aside.
Value learn_link(const ReferenceNetwork& network, const Value& past, Index distances,
                 const Examples& rows, std::optional<double> intercept,
                 std::span<const double> spreads, Key key);

}  // namespace dubito
