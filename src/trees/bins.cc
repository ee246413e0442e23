#include "trees/bins.h"

#include <algorithm>
#include <numeric>

namespace dubito::trees {

std::vector<Index> equal_runs(std::span<const float> sorted, Index parts) {
  std::vector<Index> counts;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    if (i == 0 || sorted[i] != sorted[i - 1]) counts.push_back(0);
    ++counts.back();
  }
  // The length of a run, once no value counts for more than that.
  auto length = static_cast<double>(sorted.size()) / static_cast<double>(parts);
  const auto capped = [&](Index count) { return std::min(static_cast<double>(count), length); };
  for (int round = 0; round < 20; ++round) {
    length = std::transform_reduce(counts.begin(), counts.end(), 0.0, std::plus(), capped) /
             static_cast<double>(parts);
  }

  std::vector<Index> starts;
  double filled = 0;
  for (Index start = 0; const Index count : counts) {
    if (filled > 0 && filled + capped(count) / 2 > length && std::ssize(starts) + 1 < parts) {
      starts.push_back(start);
      filled = 0;
    }
    filled += capped(count);
    start += count;
  }
  return starts;
}

BinnedRows bin_rows(const Tensor& features, std::span<const Index> rows,
                    std::span<const Variable> variables) {
  const Index width = features.shape()[1];
  const Index parts = std::clamp<Index>(std::ssize(rows) / 20, 32, BinnedRows::most_bins);
  BinnedRows binned{.rows = std::ssize(rows)};
  binned.bins.reserve(rows.size() * variables.size());
  std::vector<float> values(rows.size());
  for (const Variable& variable : variables) {
    std::vector<float>& thresholds = binned.columns.emplace_back(variable).thresholds;
    if (variable.indicators > 0) {
      for (const Index row : rows) {
        Index bin = variable.indicators;
        while (bin > 0 && features[row * width + variable.feature + bin - 1] == 0) --bin;
        binned.bins.push_back(static_cast<std::uint8_t>(bin));
      }
      continue;
    }
    for (std::size_t i = 0; i < rows.size(); ++i)
      values[i] = static_cast<float>(features[rows[i] * width + variable.feature]);
    std::vector<float> sorted = values;
    std::ranges::sort(sorted);
    for (const Index start : equal_runs(sorted, parts)) {
      const float middle = std::midpoint(sorted[start - 1], sorted[start]);
      thresholds.push_back(middle < sorted[start] ? middle : sorted[start - 1]);
    }
    for (const float value : values) {
      binned.bins.push_back(static_cast<std::uint8_t>(std::ranges::lower_bound(thresholds, value) -
                                                      thresholds.begin()));
    }
  }
  return binned;
}

}  // namespace dubito::trees
