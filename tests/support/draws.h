#pragma once

#include <cmath>
#include <vector>

#include "dubito/tensor.h"

namespace dubito {

/// One element's values among draws [count, ...].
inline std::vector<double> series_of(const Tensor& draws, Index element = 0) {
  std::vector<double> series(draws.shape()[0]);
  const Index width = draws.size() / std::ssize(series);
  for (Index i = 0; i < std::ssize(series); ++i) series[i] = draws[i * width + element];
  return series;
}

inline double mean_of(const std::vector<double>& series) {
  double total = 0;
  for (const double value : series) total += value;
  return total / static_cast<double>(series.size());
}

inline double covariance_of(std::vector<double> a, const std::vector<double>& b) {
  const double a_mean = mean_of(a);
  const double b_mean = mean_of(b);
  for (std::size_t i = 0; i < a.size(); ++i) a[i] = (a[i] - a_mean) * (b[i] - b_mean);
  return mean_of(a);
}

inline double deviation_of(const std::vector<double>& series) {
  return std::sqrt(covariance_of(series, series));
}

}  // namespace dubito
