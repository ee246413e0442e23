#include "algorithms/clusters.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "algorithms/linear_algebra.h"

namespace dubito {

std::vector<double> squared_lengths(const Points& points) {
  std::vector<double> lengths(points.rows());
  for (Index i = 0; i < points.rows(); ++i) {
    for (const double x : points.row(i)) lengths[i] += x * x;
  }
  return lengths;
}

double squared_distance(std::span<const double> a, std::span<const double> b) {
  double sum = 0;
  for (std::size_t k = 0; k < a.size(); ++k) sum += (a[k] - b[k]) * (a[k] - b[k]);
  return sum;
}

std::vector<Index> spread_points(const Points& points, std::span<const double> weights, Index count,
                                 Key key) {
  std::vector<Index> chosen{std::ranges::max_element(weights) - weights.begin()};
  std::vector<double> masses(weights.size(), std::numeric_limits<double>::infinity());
  std::vector<double> totals(weights.size());
  while (std::ssize(chosen) < count) {
    for (Index i = 0; i < points.rows(); ++i) {
      masses[i] = std::min(masses[i],
                           weights[i] * squared_distance(points.row(i), points.row(chosen.back())));
    }
    std::partial_sum(masses.begin(), masses.end(), totals.begin());
    const double share = key.with(chosen.size()).uniform();
    const auto next = std::ranges::upper_bound(totals, share * totals.back());
    if (next == totals.end()) break;
    chosen.push_back(next - totals.begin());
  }
  return chosen;
}

Clusters k_means(const Points& points, std::span<const double> weights,
                 std::span<const Index> starts) {
  constexpr Index rounds = 5;
  constexpr Index at_once = 256;
  const Index width = points.width;
  const Index count = std::ssize(starts);
  Clusters clusters{{width}, std::vector<Index>(points.rows())};
  for (const Index i : starts) clusters.centres.add(points.row(i));
  for (Index round = 0; round < rounds; ++round) {
    const std::vector<double> matrix = transposed(clusters.centres.values, count);
    const std::vector<double> lengths = squared_lengths(clusters.centres);
    std::vector<double> totals(count);
    std::vector<double> overlaps;
    for (Index i = 0; i < points.rows(); ++i) {
      if (i % at_once == 0) {
        const auto first = points.values.begin() + i * width;
        overlaps =
            product({first, first + std::min(at_once, points.rows() - i) * width}, matrix, width);
      }
      const std::span own = std::span(overlaps).subspan(i % at_once * count, count);
      for (Index k = 0; k < count; ++k) own[k] -= lengths[k] / 2;
      const Index nearest = clusters.of_point[i] = std::ranges::max_element(own) - own.begin();
      // A running mean, which leaves a centre with no members where it was.
      const double step = weights[i] / (totals[nearest] += weights[i]);
      double* centre = &clusters.centres.values[nearest * width];
      for (Index k = 0; k < width; ++k) centre[k] += step * (points.row(i)[k] - centre[k]);
    }
  }
  return clusters;
}

}  // namespace dubito
