#pragma once

#include "algorithms/clusters.h"
#include "dubito/value.h"

namespace dubito {

/// Takes points to where their covariance is the identity: y = (x - centre) matrix.
struct Whitening {
  std::vector<double> centre;
  std::vector<double> matrix;  ///< [width, width]
  double variance = 0;         ///< Of the points, summed over their axes.
};

/// Each direction is given at least `ridge` of the total variance.
Whitening whitening_of(Points points, double ridge);

/// The log of the squared Mahalanobis distance from `vector` to the nearest of some k-means centres
/// of `points`, under their tied covariance (after Lee et al. 2018). Each direction is given at
/// least `ridge` of the total variance. For hundreds of axes the distance is Euclid's.
Value log_cluster_distance(const Value& vector, Points points, double ridge);

}  // namespace dubito
