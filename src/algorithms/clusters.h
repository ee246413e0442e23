#pragma once

#include <span>
#include <vector>

#include "core/key.h"
#include "dubito/tensor.h"

namespace dubito {

/// Rows of numbers, end to end.
struct Points {
  Index width = 0;
  std::vector<double> values{};

  [[nodiscard]] Index rows() const { return std::ssize(values) / width; }
  [[nodiscard]] std::span<const double> row(Index i) const {
    return std::span(values).subspan(i * width, width);
  }
  void add(std::span<const double> row) { values.insert(values.end(), row.begin(), row.end()); }
};

std::vector<double> squared_lengths(const Points& points);
double squared_distance(std::span<const double> a, std::span<const double> b);

/// Up to `count` of the points, each drawn by its weight times its squared distance from those
/// before it (Arthur and Vassilvitskii 2007). There are fewer only if the rest are copies.
std::vector<Index> spread_points(const Points& points, std::span<const double> weights, Index count,
                                 Key key);

struct Clusters {
  Points centres;
  std::vector<Index> of_point;
};

/// A few rounds of Lloyd's k-means, from centres at the points `starts`. Weights are above 0.
Clusters k_means(const Points& points, std::span<const double> weights,
                 std::span<const Index> starts);

}  // namespace dubito
