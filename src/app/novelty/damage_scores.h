#pragma once

#include "app/novelty/scores.h"

namespace dubito {

/// Two small classifiers on the last layer's features, learnt from damaged copies of the images.
/// One gives the log odds that an image was turned or cut up, which leaves its local statistics
/// alone (after Hendrycks et al. 2019). The other gives those that damage changed the prediction.
/// A regression's has changed if it moved by half of one of the `spreads`.
std::vector<NoveltyScore> damage_scores(const ReferenceNetwork& network, const Tensor& images,
                                        std::span<const double> spreads, Key key);

}  // namespace dubito
