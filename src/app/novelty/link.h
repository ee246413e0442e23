#pragma once

#include "app/novelty/reference_network.h"

namespace dubito {

struct Link {
  Value doubt;

  /// On a classifier's final temperature, to make up for the doubt that some clean rows now get.
  double factor = 1;
};

/// Learns how much to doubt an image from how the network fails on damaged copies of `rows`.
///
/// `past` is a vector of scores that are below 0 for ordinary rows. The doubt is a sum of rising
/// functions of them: a classifier's log temperature, or a regression's added deviation in units of
/// `spreads`. Scores after the first `distances` were learnt from such damage themselves.
/// `intercept` is the log of the final temperature.
Link learn_link(const ReferenceNetwork& network, const Value& past, Index distances,
                const Examples& rows, double intercept, std::span<const double> spreads, Key key);

}  // namespace dubito
