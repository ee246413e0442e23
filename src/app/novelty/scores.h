#pragma once

#include "app/novelty/reference_network.h"

namespace dubito {

/// A layer that reads more is left out.
inline constexpr Index widest_features = 8'192;

/// One way in which a row may be unlike those of training.
struct NoveltyScore {
  Value value;  ///< A per-row scalar, higher the less alike. Most are logs of squared distances.
  bool bears_on_errors = true;  ///< False if it also counts inputs that the network ignores.
};

/// What the network's kind of data calls for, learnt from `rows`. The last layer of a network that
/// has learnt few images by heart finds every new one strange, so it is asked only if `uses_last`.
std::vector<NoveltyScore> novelty_scores(const ReferenceNetwork& network, const Examples& rows,
                                         bool uses_last);

/// How far the direction of a row's last features is from that of the nearest of `rows`.
std::vector<NoveltyScore> feature_scores(const ReferenceNetwork& network, const Examples& rows);

}  // namespace dubito
