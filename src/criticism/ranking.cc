#include "criticism/ranking.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace dubito {

double auroc(std::span<const double> positives, std::vector<double> negatives) {
  const auto is_nan = [](double value) { return std::isnan(value); };
  if (positives.empty() || negatives.empty() || std::ranges::any_of(positives, is_nan) ||
      std::ranges::any_of(negatives, is_nan)) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  std::ranges::sort(negatives);
  double wins = 0;
  for (const double value : positives) {
    const auto [first, last] = std::equal_range(negatives.begin(), negatives.end(), value);
    wins += static_cast<double>(first - negatives.begin()) + static_cast<double>(last - first) / 2;
  }
  return wins / static_cast<double>(positives.size()) / static_cast<double>(negatives.size());
}

std::vector<double> selective_risks(std::span<const double> doubts,
                                    std::span<const double> losses) {
  std::vector<std::pair<double, double>> rows(doubts.size());
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = {doubts[i], losses[i]};
  std::ranges::sort(rows);
  std::vector<double> risks;
  double total = 0;
  while (risks.size() < rows.size()) {
    const std::size_t first = risks.size();
    std::size_t end = first;
    double tied = 0;
    for (; end < rows.size() && rows[end].first == rows[first].first; ++end) {
      tied += rows[end].second;
    }
    while (risks.size() < end) {
      total += tied / static_cast<double>(end - first);
      risks.push_back(total / static_cast<double>(risks.size() + 1));
    }
  }
  return risks;
}

}  // namespace dubito
