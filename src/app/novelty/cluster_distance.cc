#include "app/novelty/cluster_distance.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "algorithms/linear_algebra.h"
#include "app/tables/probe.h"
#include "dubito/ops.h"

namespace dubito {
namespace {

using Numbers = std::vector<double>;

/// Moves the points' mean to 0, and returns it.
Numbers centre_points(Points& points) {
  const Index rows = points.rows();
  Numbers mean(points.width);
  for (Index i = 0; i < rows; ++i) {
    for (Index k = 0; k < points.width; ++k)
      mean[k] += points.values[i * points.width + k] / static_cast<double>(rows);
  }
  for (Index i = 0; i < rows; ++i) {
    for (Index k = 0; k < points.width; ++k) points.values[i * points.width + k] -= mean[k];
  }
  return mean;
}

double total_variance(const Points& centred) {
  return std::inner_product(centred.values.begin(), centred.values.end(), centred.values.begin(),
                            0.0) /
             static_cast<double>(centred.rows()) +
         1e-12;
}

/// Each point is left as its difference from its centre.
Points take_out_centres(Points& points) {
  const Index count = std::clamp<Index>(points.rows() / 20, 1, 48);
  const auto [centres, of_point] =
      k_means(points, Numbers(points.rows(), 1), spaced_rows(points.rows(), count));
  for (Index i = 0; i < points.rows(); ++i) {
    for (Index k = 0; k < points.width; ++k)
      points.values[i * points.width + k] -= centres.row(of_point[i])[k];
  }
  return centres;
}

/// (covariance + least)^-1/2, up to a rotation. Few points for their width call for a higher floor.
Numbers inverse_root(const Points& centred, double least) {
  const Index width = centred.width;
  const auto rows = static_cast<double>(centred.rows());
  Spectrum spectrum = spectrum_of(
      product(transposed(centred.values, centred.rows()), centred.values, centred.rows()), width);
  least += total_variance(centred) / rows;
  for (Index i = 0; i < width * width; ++i)
    spectrum.vectors[i] /= std::sqrt(std::max(spectrum.values[i / width], 0.0) / rows + least);
  return transposed(spectrum.vectors, width);
}

Value constant_of(const Shape& shape, const Numbers& values) {
  return Value(Tensor(shape, std::vector<float>(values.begin(), values.end())));
}

}  // namespace

Whitening whitening_of(Points points, double ridge) {
  Numbers centre = centre_points(points);
  const double variance = total_variance(points);
  return {std::move(centre), inverse_root(points, ridge * variance), variance};
}

Value log_cluster_distance(const Value& vector, Points points, double ridge) {
  constexpr Index widest_whitened = 256;
  const Index width = points.width;
  Value y = vector - constant_of({width}, centre_points(points));
  const double variance = total_variance(points);
  Points centres = take_out_centres(points);
  // Tied rows would lie at no distance at all.
  double least = 0.01 * variance;
  if (width <= widest_whitened) {
    const Numbers matrix = inverse_root(points, ridge * variance);
    y = matmul(y, constant_of({width, width}, matrix));
    centres.values = product(centres.values, matrix, width);
    least = 1;
  }
  const Index count = centres.rows();
  const Value nearness =
      2 * matmul(y, constant_of({width, count}, transposed(centres.values, count))) -
      constant_of({count}, squared_lengths(centres));
  return log(relu(sum(square(y)) - max(nearness, 0)) + least);
}

}  // namespace dubito
