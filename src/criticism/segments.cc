#include "criticism/segments.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "ops/special_functions.h"

namespace dubito {
namespace {

class SegmentSums {
 public:
  void add(const RowOutcome& row) {
    ++rows_;
    sums_.weight += row.weight;
    sums_.error += row.weight * row.error;
    sums_.promised += row.weight * row.promised;
    sums_.kept += row.weight * row.kept;
    variance_ += row.weight * row.weight * row.promised * (1 - row.promised);
  }

  [[nodiscard]] TableSegment named(std::string name) const {
    const double weight = sums_.weight;
    // One row more of variance, so that a single miss among sure rows is no great surprise.
    const double error = std::sqrt(variance_ + std::pow(weight / static_cast<double>(rows_), 2));
    return {std::move(name), rows_,
            RowOutcome{weight, sums_.error / weight, sums_.promised / weight, sums_.kept / weight},
            std::abs(sums_.kept - sums_.promised) / error};
  }

 private:
  Index rows_ = 0;
  RowOutcome sums_{.weight = 0};
  double variance_ = 0;
};

/// Each segment comes with the number of its partition.
template <class Measure>
std::vector<TableSegment> leading(std::span<std::pair<TableSegment, std::size_t>> all,
                                  Measure measure) {
  std::ranges::stable_sort(all, std::greater(),
                           [&](const auto& one) { return measure(one.first); });
  std::map<std::size_t, int> taken;
  std::vector<TableSegment> chosen;
  for (const auto& [segment, partition] : all) {
    if (chosen.size() < 6 && ++taken[partition] <= 2) chosen.push_back(segment);
  }
  return chosen;
}

}  // namespace

Segments find_segments(std::span<const RowOutcome> rows, std::span<const Partition> partitions) {
  constexpr Index fewest_rows = 30;
  SegmentSums whole;
  for (const RowOutcome& row : rows) whole.add(row);
  const TableSegment overall = whole.named("All rows");
  if (!std::isfinite(overall.mean.error)) return {};

  std::vector<std::pair<TableSegment, std::size_t>> all;
  for (std::size_t number = 0; const auto& [names, parts] : partitions) {
    std::vector<SegmentSums> sums(names.size());
    for (std::size_t i = 0; i < rows.size(); ++i) sums[parts[i]].add(rows[i]);
    for (std::size_t k = 0; k < names.size(); ++k) {
      TableSegment segment = sums[k].named(names[k]);
      if (segment.rows >= fewest_rows && segment.rows < overall.rows)
        all.emplace_back(std::move(segment), number);
    }
    ++number;
  }
  for (auto& [segment, partition] : all)
    segment.is_beyond_chance = 2 * normal_cdf(-segment.surprise) < 0.05 / std::ssize(all);
  return {overall, leading(all, [](const TableSegment& segment) { return segment.mean.error; }),
          leading(all, [](const TableSegment& segment) { return segment.surprise; })};
}

}  // namespace dubito
